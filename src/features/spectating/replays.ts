import { readBattle } from '../../battle/battle-rows.js'
import { readLog } from '../../battle/log/log-rows.js'
import { LasthitError } from '../../protocol/errors.js'
import { buildReplay, prunedError } from './build-replay.js'
import { type FeedParts, horizon } from './parts.js'
import { type Answer, SharedAnswers } from './shared-answers.js'

const MAX_KEPT = 32

export class Replays extends SharedAnswers {
  constructor(parts: FeedParts) {
    super(parts.shards, 'replays', MAX_KEPT, (id) => makeReplay(parts, id))
  }
}

async function makeReplay(parts: FeedParts, id: string): Promise<Answer<never>> {
  const shard = parts.shards.of(id)
  const { definition, verdict, pruned, erased } = await readBattle(shard, id)
  const heldBack = parts.settings.spectatorDelayMs > 0 && (verdict?.end.stamp ?? 0) > horizon(parts)
  if (!verdict || heldBack)
    throw new LasthitError('battle_not_ended', 'A battle has a replay once it has ended.')
  if (verdict.outcome.reason === 'void') throw new LasthitError('battle_void', 'A void battle has no replay.')
  if (pruned || erased.length > 0) throw prunedError()
  const battle = { rules: parts.rules.pinnedBy(definition), definition, verdict, log: readLog(shard, id, 0) }
  const json = await parts.runaways.unlessGivenUp(id, () => buildReplay(battle, parts.slicer))
  return { json, goodForMs: Number.POSITIVE_INFINITY }
}
