import { readBattle } from '../../battle/battle-rows.js'
import { foldStored } from '../../battle/log/log-rows.js'
import { Fold } from '../../engine/fold.js'
import type { Segment } from '../../engine/log-format.js'
import { orPark } from '../../engine/parking.js'
import { extend, MAX_SAMPLES, type Sample, sampleOf } from '../../protocol/chart.js'
import { type FeedParts, horizon } from './parts.js'
import { lastStampOf, timeAfter } from './segments.js'
import { type Answer, SharedAnswers } from './shared-answers.js'

const MAX_KEPT = 16
const GOOD_FOR_MS = 1000
const LEAST_GAP_MS = 250

/** How far a battle has been charted. It is kept, so that each log is folded once however many come late. */
interface Charted {
  readonly fold: Fold
  samples: readonly Sample[]
}

/** The numbers of a battle's view, from its start up to what spectators may see. */
export class Charts extends SharedAnswers<Charted> {
  constructor(parts: FeedParts) {
    super(parts.shards, 'charts', MAX_KEPT, (id, charted) =>
      parts.runaways.unlessGivenUp(id, () => makeChart(parts, id, charted)),
    )
  }
}

async function makeChart(parts: FeedParts, id: string, earlier?: Charted): Promise<Answer<Charted>> {
  const charted = await resume(parts, id, earlier)
  if (!charted) return { json: '{"samples":[]}', goodForMs: GOOD_FOR_MS }
  const { fold } = charted
  const until = parts.settings.spectatorDelayMs > 0 ? horizon(parts) : Number.POSITIVE_INFINITY
  const record = (): void => {
    const timeMs = Math.max(0, fold.state.nowMs)
    charted.samples = extend(
      charted.samples,
      orPark(() => sampleOf({ timeMs, state: fold.shown.forOutsiders(fold.shown.view()) })),
    )
  }
  await foldStored(parts.shards.of(id), fold, {
    async mayFold({ body }, foldWaiting) {
      await parts.slicer.pause()
      const segment: Segment = JSON.parse(body)
      if (lastStampOf(segment) > until) return false
      const nextMs = timeAfter(fold.state, segment)
      const lastMs = charted.samples.at(-1)?.timeMs ?? Number.NEGATIVE_INFINITY
      const isDue = nextMs > 0 && nextMs - lastMs >= Math.max(LEAST_GAP_MS, nextMs / MAX_SAMPLES)
      if (isDue || fold.state.paused) foldWaiting()
      if (isDue) record()
      return true
    },
  })
  if (fold.state.nowMs >= 0) record()
  const json = JSON.stringify({ samples: charted.samples })
  return fold.ended
    ? { json, goodForMs: Number.POSITIVE_INFINITY }
    : { json, goodForMs: GOOD_FOR_MS, progress: charted }
}

/** Null for a battle that has no log to chart. */
async function resume(parts: FeedParts, id: string, earlier?: Charted): Promise<Charted | null> {
  const { definition, verdict, pruned, erased } = await readBattle(parts.shards.of(id), id)
  const isVoid = verdict?.outcome.reason === 'void' && verdict.end.stamp <= horizon(parts)
  if (pruned || isVoid) return null
  const rules = parts.rules.pinnedBy(definition)
  if (earlier) return earlier
  const fold = orPark(() => new Fold(rules, definition))
  fold.shown.erased = erased
  return { fold, samples: [] }
}
