import type { VNode } from 'preact'
import { MAX_SEARCH_CHARS } from '../../../protocol/lobby.js'
import { Panel } from '../../parts/panel.js'
import { query } from '../api.js'
import { Choice, Field, Filters } from '../parts/field.js'
import { Heading, Loaded } from '../parts/page.js'
import { Paged } from '../parts/rows.js'
import type { Place } from '../place.js'
import type { BattleList, Found } from '../replies.js'
import { LIVE_MS, useRead } from '../use-read.js'
import { BattleRows } from './battle-rows.js'

const STATUSES = [
  ['', 'Any'],
  ['active', 'Live or paused'],
  ['scheduled', 'Scheduled'],
  ['parked', 'Parked'],
  ['closing', 'Closing'],
  ['ended', 'Ended'],
] as const

export function BattlesPage({ place: { text, status, event, tag } }: { place: Place }): VNode {
  const found = useRead<Found>(text ? `search${query({ text })}` : null)
  const passes = (battle: Found['battles'][number]): boolean =>
    battle.status === (status ?? battle.status) &&
    battle.event === (event ?? battle.event) &&
    (tag === undefined || battle.tags.includes(tag))
  return (
    <>
      <Heading
        title="Battles"
        lead="Find a battle to pause, extend, cancel or void it, or to kick a player."
      />
      <Filters>
        <Field
          label="Find"
          name="text"
          placeholder="ID, boss, guild or player"
          defaultValue={text}
          maxLength={MAX_SEARCH_CHARS}
        />
        <Choice label="Status" name="status" options={STATUSES} initial={status} />
        <Field label="Event" name="event" defaultValue={event} />
        <Field label="Tag" name="tag" defaultValue={tag} />
      </Filters>
      {text ? (
        <Panel title="Found" aside="A whole ID finds any battle. Other words find open and recent ones.">
          <Loaded reading={found}>
            {(list) => (
              <BattleRows {...list} battles={list.battles.filter(passes)} empty="No battle matches." />
            )}
          </Loaded>
        </Panel>
      ) : (
        <Panel title="Newest first">
          <Paged<BattleList> path={`battles${query({ limit: 25, status, event, tag })}`} everyMs={LIVE_MS}>
            {(list) => <BattleRows {...list} empty="No battle matches." />}
          </Paged>
        </Panel>
      )}
    </>
  )
}
