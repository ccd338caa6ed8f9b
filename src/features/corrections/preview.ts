import pLimit from 'p-limit'
import { inChunks } from '../../ledger/player-chunks.js'
import { changesBetween } from '../catalog/changes.js'
import { battlesLeft, countBattles } from './battle-rows.js'
import { type CorrectionParts, propose } from './correction.js'
import { readDues, readHeld } from './dues.js'
import { effectOf } from './effect.js'
import { judgeFor } from './rejudge.js'
import { type CorrectionPreview, type Difference, MAX_SKIPPED_SHOWN } from './schemas.js'

const BATTLES_AT_ONCE = 4

interface Account {
  readonly player: string
  readonly item: string
  due: number
  held: number
  /** Granted and not yet delivered. The correction waits for it, so it will be there. */
  coming: number
}

/** What a correction would move now, if it looks for no longer than `withinMs`. It changes nobody's books. */
export async function previewCorrection(
  parts: CorrectionParts,
  {
    revision,
    right,
    withinMs = Number.POSITIVE_INFINITY,
  }: { revision: number; right: number; withinMs?: number },
): Promise<{ preview: CorrectionPreview; all: Difference[] }> {
  const { shards, externalItems = [] } = parts
  const deadline = performance.now() + withinMs
  const proposal = await propose(shards, revision, right)
  const { bosses, rejudge } = await judgeFor(parts, proposal)
  const { left, open } = await countBattles(shards, proposal)
  const accounts = new Map<string, Account>()
  const skipped: CorrectionPreview['skipped'] = []
  let previewed = 0

  async function look(battle: string): Promise<void> {
    const { claims, skipped: why } = await rejudge(battle)
    previewed++
    if (why !== undefined) skipped.push({ battle, why })
    await inChunks(shards, claims, (shard, chunk) =>
      shard.use(async (db) => {
        const dues = await readDues(db, battle, proposal.number, chunk)
        const heldBy = await readHeld(db, dues)
        for (const {
          claim: { player, granted = [] },
          amounts,
          pending,
        } of dues) {
          for (const [item, due] of amounts) {
            const key = JSON.stringify([player, item])
            const account = accounts.get(key) ?? { player, item, due: 0, held: 0, coming: 0 }
            account.due += due
            account.held = heldBy(player, item)
            for (const grant of granted) if (pending && grant.item === item) account.coming += grant.amount
            accounts.set(key, account)
          }
        }
      }),
    )
  }

  const limit = pLimit(BATTLES_AT_ONCE)
  for (const shard of shards.all) {
    for await (const ids of battlesLeft(shard, proposal)) {
      if (performance.now() > deadline) break
      await Promise.all(ids.map((id) => limit(look, id)))
    }
  }
  const all = [...accounts.values()]
    .filter(({ due }) => due !== 0)
    .map(({ player, item, due, held, coming }) => {
      // The ledger does not know how much of an external item is left.
      return {
        player,
        item,
        due,
        shortfall: externalItems.includes(item) ? 0 : Math.max(0, -due - held - coming),
      }
    })
  const preview = {
    ...proposal,
    changes: await changesBetween(bosses.wrong, bosses.right),
    battles: { previewed, notPreviewed: Math.max(0, left - previewed), open, skipped: skipped.length },
    ...effectOf(all, skipped.slice(0, MAX_SKIPPED_SHOWN)),
  }
  return { preview, all }
}
