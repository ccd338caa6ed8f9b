import type { VNode } from 'preact'
import { useMemo } from 'preact/hooks'
import type { ShownLeague } from '../../client/index.js'
import { hrefOf } from '../address.js'
import { count, remaining } from '../format.js'
import { Panel } from '../parts/panel.js'
import '../styles/league.css'

const DAY_MS = 24 * 60 * 60 * 1000
/** The countdown runs on by itself only until the next message is overdue. */
const MAX_RUN_MS = 2000
const STATUS_WORDS = { open: '', closing: 'Closing', closed: 'Final table' }

export function League({ league }: { league: ShownLeague }): VNode {
  const { event, guilds, table, round, pairingCount, pairings } = league
  const isCut = pairingCount > pairings.length
  return (
    <Panel title="League" aside={<bdi class="chip">{event}</bdi>}>
      <div class="league">
        <NextUp league={league} />
        <table aria-label="League table">
          <thead class="label">
            <tr>
              <th colSpan={2}>{guilds > table.length ? `Top of ${count(guilds)} guilds` : 'Guild'}</th>
              <th>Won</th>
              <th>Drawn</th>
              <th>Lost</th>
              <th>Points</th>
            </tr>
          </thead>
          <tbody>
            {table.map(({ rank, guild, wins, draws, losses, points }) => (
              <tr key={guild}>
                <td class={rank <= 3 ? 'rank podium' : 'rank'}>{rank}</td>
                <th scope="row">
                  <bdi>{guild}</bdi>
                </th>
                <td>{wins}</td>
                <td>{draws}</td>
                <td>{losses}</td>
                <td>
                  <b>{points}</b>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
        <div>
          <h3 class="label">
            {round === null ? 'Pairings' : `Round ${round}${isCut ? ', top pairings' : ''}`}
          </h3>
          {pairings.length === 0 && (
            <p class="nothing">{round === null ? 'Not drawn yet.' : 'Not played.'}</p>
          )}
          <ul aria-label="Pairings">
            {pairings.map((pairing) => (
              <Pairing key={pairing.guilds[0]} {...pairing} />
            ))}
          </ul>
        </div>
      </div>
    </Panel>
  )
}

function NextUp({ league }: { league: ShownLeague }): VNode {
  const { countdown, status } = league
  const heardAt = useMemo(() => performance.now(), [league])
  if (!countdown) return <p class="league-next">{STATUS_WORDS[status]}</p>
  const leftMs = countdown.inMs - Math.min(MAX_RUN_MS, performance.now() - heardAt)
  return (
    <p class="league-next" role="timer">
      <span class="label">
        {countdown.round === null ? 'Closes in' : `Round ${countdown.round} starts in`}
      </span>
      {leftMs >= 2 * DAY_MS ? `${count(Math.floor(leftMs / DAY_MS))} days` : remaining(leftMs)}
    </p>
  )
}

function Pairing({ guilds, battle, winner }: ShownLeague['pairings'][number]): VNode {
  const [home, away] = guilds.map((guild) => (
    <bdi key={guild} class={guild === winner ? 'podium' : undefined}>
      {guild}
    </bdi>
  ))
  const verb = !away ? 'has a bye' : winner === null ? 'v' : winner === guilds[0] ? 'beat' : 'lost to'
  const line = (
    <>
      {home} <span class="league-verb">{verb}</span> {away}
    </>
  )
  return <li>{battle === null ? line : <a href={hrefOf({ battle })}>{line}</a>}</li>
}
