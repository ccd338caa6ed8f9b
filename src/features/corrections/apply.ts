import pLimit from 'p-limit'
import { commitInChunks } from '../../ledger/player-chunks.js'
import { isStoreFault, LasthitError } from '../../protocol/errors.js'
import type { Shard } from '../../store/mysql/shard.js'
import { battlesLeft, markCorrected } from './battle-rows.js'
import { type Correction, type CorrectionParts, latestCorrection } from './correction.js'
import { type Judge, judgeFor } from './rejudge.js'
import { settleClaims } from './settle.js'

const BATTLES_AT_ONCE = 2

/**
 * Corrects each battle that has ended and paid, and returns why some could not be this time. It may be killed at any
 * point, and may run beside itself.
 */
export async function applyCorrection(
  parts: CorrectionParts,
  correction: Correction,
  onProgress: (battles: number) => void = () => {},
): Promise<Error[]> {
  const { shards } = parts
  const limit = pLimit(BATTLES_AT_ONCE)
  const failures: Error[] = []
  let judge: Judge | undefined
  let seen = 0

  async function correct(home: Shard, id: string, { rejudge }: Judge): Promise<void> {
    const { claims, skipped } = await rejudge(id)
    let unsettled = 0
    await commitInChunks(
      shards,
      claims,
      async (shard, chunk) => {
        const waiting = await settleClaims(shard, parts, correction, id, chunk)
        unsettled += waiting
        // If the shard lost these rows unnoticed, nothing would write them again once the battle is marked.
        await shard.timeline.secure()
      },
      ({ player }, error) => {
        unsettled++
        failures.push(about(`battle ${JSON.stringify(id)}, player ${JSON.stringify(player)}`, error))
      },
    )
    if (unsettled === 0) await markCorrected(home, id, correction.number, skipped)
  }

  for (const home of shards.all) {
    try {
      for await (const ids of battlesLeft(home, correction)) {
        if ((await latestCorrection(shards, correction.revision))?.number !== correction.number)
          return failures
        judge ??= await judgeFor(parts, correction)
        const runs = ids.map((id) =>
          limit(correct, home, id, judge as Judge).catch((error) => {
            failures.push(about(`battle ${JSON.stringify(id)}`, error))
          }),
        )
        await Promise.all(runs)
        seen += ids.length
        onProgress(seen)
      }
    } catch (error) {
      if (!isStoreFault(error)) throw error
      failures.push(error)
    }
  }
  return failures
}

/** A store's fault stays one, so that it is logged as an outage. */
function about(what: string, error: Error): Error {
  const message = `${what}: ${error.message}`
  return isStoreFault(error) ? new LasthitError(error.code, message) : new Error(message)
}
