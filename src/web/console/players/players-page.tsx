import type { VNode } from 'preact'
import { MAX_SEARCH_CHARS } from '../../../protocol/lobby.js'
import { Notice } from '../../parts/notice.js'
import { Panel } from '../../parts/panel.js'
import { query } from '../api.js'
import { Field, Filters } from '../parts/field.js'
import { Heading, Incomplete, Link, Loaded } from '../parts/page.js'
import { Rows } from '../parts/rows.js'
import { linkTo, type Place } from '../place.js'
import type { Found } from '../replies.js'
import { useRead } from '../use-read.js'

export function PlayersPage({ place: { text } }: { place: Place }): VNode {
  const found = useRead<Found>(text ? `search${query({ text })}` : null)
  return (
    <>
      <Heading title="Players" lead="See what a player got and why, and put it right." />
      <Filters>
        <Field label="Player’s ID or name" name="text" defaultValue={text} maxLength={MAX_SEARCH_CHARS} />
      </Filters>
      {text ? (
        <Panel
          title="Found"
          aside={
            <a class="link" href={linkTo('players', { id: text })}>
              Open the ID “<bdi>{text}</bdi>”
            </a>
          }
        >
          <Loaded reading={found}>
            {({ players, unavailableShards }) => (
              <>
                <Incomplete shards={unavailableShards} />
                <Rows
                  rows={players}
                  empty="Nobody has this ID, and nobody in a recent battle has such a name."
                  columns={[
                    ['ID', ({ id }) => <Link to="players" id={id} />, 'text'],
                    ['Name', ({ name }) => name ?? '–', 'text'],
                  ]}
                />
              </>
            )}
          </Loaded>
        </Panel>
      ) : (
        <Notice icon="people" title="Who wrote in?">
          <p>A whole ID finds any player. A part of a name finds those in open and recent battles.</p>
        </Notice>
      )}
    </>
  )
}
