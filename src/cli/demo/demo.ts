import { setTimeout as sleep } from 'node:timers/promises'
import type { Outcome } from '../../client/index.js'
import { readPaid } from '../../ledger/results.js'
import { withShards } from '../../offline.js'
import type { ServerOptions } from '../../options.js'
import type { GuildWarView, RaidView } from '../../rules/index.js'
import { chooseRaidAction, chooseWarAction } from '../bots/strategies.js'
import { BOTS } from './cast.js'
import { fight, type Venue } from './fight.js'
import { sampleRaid } from './sample.js'
import { raidRequest, warBots, warRequest } from './scenes.js'

const REPORT_MS = 5000

export interface DemoOptions {
  readonly url: string
  readonly options: ServerOptions & Pick<Venue, 'apiKey' | 'tokenSecret'>
  readonly once: boolean
  readonly signal: AbortSignal
}

/** Has bots fight a raid and a guild war, and tells how it goes. After that they fight only for an audience. */
export async function runDemo({ url, options, once, signal }: DemoOptions): Promise<void> {
  const venue = { ...options, url, signal }
  console.log(`\n${BOTS.length} bots fight a raid and a 50v50 guild war over WebSockets.`)
  for (const [id, outcome] of await round(venue, !once, console.log)) await printResult(venue, id, outcome)
  if (once) return
  console.log(`\nOpen ${url} and the bots fight on. Pick a battle to join them. Ctrl-C stops.`)
  for (;;) {
    await sleep(1000, undefined, { signal })
    const metrics = await (await fetch(`${url}/metrics`, { signal })).text()
    if (/^lasthit_sockets\{role="spectator"\} [1-9]/m.test(metrics)) await round(venue, true, () => {})
  }
}

async function round(
  venue: Venue & ServerOptions,
  guests: boolean,
  say: (line: string) => void,
): Promise<[string, Outcome][]> {
  const boss = await sampleRaid(venue)
  const tag = Date.now().toString(36)
  const [raidId, warId] = [`raid-${tag}`, `war-${tag}`]
  const bars = { raid: '', war: '' }
  const timer = setInterval(() => say(`  ${bars.raid}   ${bars.war}`), REPORT_MS)
  try {
    const [raid, war] = await Promise.all([
      fight(venue, {
        id: raidId,
        request: raidRequest(boss, guests),
        strategy: chooseRaidAction,
        onState: (view: RaidView) => {
          bars.raid = bar(view.name, view)
        },
      }),
      fight(venue, {
        id: warId,
        request: warRequest(guests),
        bots: warBots(guests),
        strategy: chooseWarAction,
        onState: ({ teams }: GuildWarView) => {
          bars.war = teams.map((team) => bar(team.id, team)).join('   ')
        },
      }),
    ])
    return [
      [raidId, raid],
      [warId, war],
    ]
  } finally {
    clearInterval(timer)
  }
}

function bar(name: string, { hp, maxHp }: { hp: number; maxHp: number }): string {
  return `${name} [${'#'.repeat(Math.ceil((hp / maxHp) * 10)).padEnd(10, '.')}]`
}

/** Looks in every shard, not just the winner's, so that a second payment would show. */
async function printResult(
  venue: Venue & ServerOptions,
  id: string,
  { reason, winner, winningTeam }: Outcome,
): Promise<void> {
  const name = BOTS.find((bot) => bot.id === winner)?.name
  const who =
    winner === null ? 'nobody' : `${winner} (${name})${winningTeam === null ? '' : ` of ${winningTeam}`}`
  console.log(`${id} ended (${reason}). Winner: ${who}`)
  await withShards(venue, async (shards) => {
    // Not `granted`, which never comes if the sample has been edited to pay nothing.
    while (winner !== null && (await readPaid(shards.of(winner), id, [winner])).length === 0)
      await sleep(50, undefined, { signal: venue.signal })
    for (const shard of shards.all) {
      const rows = await shard.use((db) =>
        db
          .selectFrom('lasthit_ledger')
          .selectAll()
          .where(
            'player_id',
            'in',
            BOTS.map((bot) => bot.id),
          )
          .where('source_kind', '=', 'battle')
          .where('source_id', '=', id)
          .where('reason', '!=', 'participation')
          .execute(),
      )
      for (const { player_id, amount, item, reason } of rows) {
        console.log(`  ledger row on shard ${shard.index}: ${player_id} +${amount} ${item} (${reason})`)
      }
    }
  })
}
