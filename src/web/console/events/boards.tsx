import type { VNode } from 'preact'
import { count } from '../../format.js'
import { Panel } from '../../parts/panel.js'
import { path } from '../api.js'
import { DialogButton } from '../parts/dialog.js'
import { Download } from '../parts/download.js'
import { Link, Loaded } from '../parts/page.js'
import { Rows } from '../parts/rows.js'
import type { Ranking, Standing } from '../replies.js'
import { useRead } from '../use-read.js'
import { RulingDialog, type Subject } from './ruling-dialog.js'

const TOP = 200

interface BoardProps {
  readonly event: string
  /** Its ranks can still be changed. */
  readonly isOpen: boolean
}

function Disqualify({ event, ...subject }: Subject & { event: string }): VNode {
  return (
    <DialogButton label="Disqualify" about={subject.id} look="small">
      <RulingDialog event={event} action="disqualify" subject={subject} />
    </DialogButton>
  )
}

export function Board({ event, kind, isOpen }: BoardProps & { kind: 'player' | 'guild' }): VNode {
  const board = path`events/${event}/rankings/${kind}s`
  const reading = useRead<Ranking>(`${board}?limit=${TOP}`)
  const size = reading.data?.size ?? 0
  return (
    <Panel
      title={kind === 'player' ? 'Players' : 'Guilds'}
      aside={
        size > 0 && (
          <Download
            from={{ path: `${board}.csv` }}
            name={`${event}-${kind}s.csv`}
            label={`Export all ${count(size)}`}
          />
        )
      }
    >
      <Loaded reading={reading}>
        {({ ranks }) => (
          <Rows
            rows={ranks}
            empty={`No ${kind} has a rank.`}
            columns={[
              ['Rank', ({ rank }) => rank],
              ['ID', ({ id }) => (kind === 'player' ? <Link to="players" id={id} /> : id), 'text'],
              ['Total', ({ total }) => count(total), 'number'],
              isOpen && ['Disqualify', ({ id }) => <Disqualify {...{ event, kind, id }} />, 'action'],
            ]}
          />
        )}
      </Loaded>
    </Panel>
  )
}

export function LeagueTable({ event, isOpen }: BoardProps): VNode {
  const table = path`events/${event}/table`
  const reading = useRead<{ table: Standing[] }>(`${table}?limit=${TOP}`)
  return (
    <Panel
      title="League"
      aside={<Download from={{ path: `${table}.csv` }} name={`${event}-table.csv`} label="Export" />}
    >
      <Loaded reading={reading}>
        {({ table }) => (
          <Rows
            rows={table}
            empty="No guild has entered."
            columns={[
              ['Rank', ({ rank }) => rank],
              ['Guild', ({ guild }) => guild, 'text'],
              ['Won', ({ wins }) => wins, 'number'],
              ['Drawn', ({ draws }) => draws, 'number'],
              ['Lost', ({ losses }) => losses, 'number'],
              ['Points', ({ points }) => count(points), 'number'],
              isOpen && [
                'Disqualify',
                ({ guild }) => <Disqualify event={event} kind="guild" id={guild} />,
                'action',
              ],
            ]}
          />
        )}
      </Loaded>
    </Panel>
  )
}
