import { listRuns, readDebt } from '../../features/events/closing/rewards.js'
import { EVENT_JOBS } from '../../features/events/job-kinds.js'
import type { Debt } from '../../ledger/delivery.js'
import { enqueue } from '../../store/jobs/job-rows.js'
import type { Shards } from '../../store/mysql/shards.js'
import { quoted } from '../audit/report.js'
import { storedEvents } from './events.js'
import type { Finding, Recovery } from './step.js'

/** Pays what final ranks owe and the players' shards lack. What a new count of lost ranks would owe is only listed. */
export async function* lostRankRewards({ shards, delivery }: Recovery): AsyncGenerator<Finding> {
  for await (const event of storedEvents(shards)) {
    if (event.status === 'open') continue
    const { id } = event
    const home = shards.of(id)
    for (const run of await home.use((db) => listRuns(db, event))) {
      const debt = await readDebt(home, event, run)
      const owed = await unpaid(shards, debt)
      if (event.lost === 'ranks') {
        for (const { player, grants } of owed) {
          const items = grants.map(({ amount, item }) => `${amount} ${quoted(item)}`).join(', ')
          const what = `By a new count, event ${quoted(id)} owes player ${quoted(player)} ${items} for ${grants[0]?.tier}. It is not paid.`
          yield { what, loss: { kind: debt.source.kind, player } }
        }
      } else if (owed.length > 0) {
        yield {
          what: `Event ${quoted(id)} pays again those who lack their reward for ranks ${run.first} to ${run.last} of its ${run.board}: ${owed.length}.`,
          async repair() {
            if ((await delivery.deliverDebt(debt, 'again', () => {})) === null) return
            // As with a battle's grant, nodes go on trying.
            await home.use((db) =>
              enqueue(db, [{ owner: id, kind: EVENT_JOBS.pay, key: JSON.stringify(run) }]),
            )
          },
        }
      }
    }
  }
}

async function unpaid(shards: Shards, { payees, readPaid }: Debt): Promise<Debt['payees']> {
  const paid = new Set<string>()
  const players = payees.map(({ player }) => player)
  for (const [shard, group] of shards.group(players, (player) => player))
    for (const player of await readPaid(shard, group)) paid.add(player)
  return payees.filter(({ player }) => !paid.has(player))
}
