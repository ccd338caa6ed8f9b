import { createHash, randomBytes } from 'node:crypto'
import { type BattleRequest, type Definition, type Draft, draftBattle } from '../engine/definition.js'
import { Fold } from '../engine/fold.js'
import { shownView, summarize } from '../engine/summary.js'
import { HoldRefused } from '../ledger/holds/take.js'
import { LasthitError } from '../protocol/errors.js'
import { canonicalJson } from '../protocol/json.js'
import type { Rules } from '../rules/rules.js'
import { isDuplicate } from '../store/mysql/errors.js'
import type { Shard } from '../store/mysql/shard.js'
import { findBattle, type StoredBattle } from './battle-rows.js'
import { useHostHold, withHostHold } from './costs/host-hold.js'
import { lockBeginning } from './maintenance-row.js'
import type { BattleParts } from './parts.js'
import { insertBattle, type Progress, progressOf } from './status-rows.js'

/**
 * Creates a battle, once. `body` is what the caller sent, and decides whether a repeat is the same request.
 * `resolve` turns it into rules and a config, and runs only for a new battle, since those may have changed.
 */
export async function createBattle(
  { shards, rules, holds, log }: Pick<BattleParts, 'shards' | 'rules' | 'holds' | 'log'>,
  id: string,
  body: unknown,
  resolve: () => BattleRequest | Promise<BattleRequest>,
): Promise<'created' | 'exists'> {
  const shard = shards.of(id)
  const requestHash = createHash('sha256').update(canonicalJson(body)).digest('hex')
  const compare = (stored: StoredBattle): 'exists' => {
    if (stored.requestHash === requestHash) return 'exists'
    throw new LasthitError('battle_exists', `Battle ${JSON.stringify(id)} was created with another body.`)
  }
  const stored = await findBattle(shard, id)
  if (stored) return compare(stored)

  const request = await resolve()
  const mode = rules.choose(request.rules, request.version)
  const draft = draftBattle(id, request, mode)
  try {
    await withHostHold({ shards, holds }, draft, mode, (hostHold) =>
      store(shard, mode, { ...draft, hostHold }, requestHash, request.tags),
    )
  } catch (error) {
    if (!isDuplicate(error) && !(error instanceof HoldRefused)) throw error
    // The same request may have got there first, and taken the host's last stamina.
    const rival = await findBattle(shard, id)
    if (rival) return compare(rival)
    if (error instanceof HoldRefused) throw error
    throw new LasthitError(
      'unavailable',
      'Creating the battle took too long, and the host’s cost was returned.',
    )
  }
  log.info({ battle: id, rules: mode.name }, 'battle created')
  return 'created'
}

async function store(
  shard: Shard,
  mode: Rules,
  draft: Draft,
  requestHash: string,
  tags?: string[],
): Promise<void> {
  const seed = randomBytes(32).toString('base64url')
  await shard.transaction(async (db) => {
    const progress = setUp(mode, { ...draft, ...(await lockBeginning(db, draft.startsAt)), seed })
    await insertBattle(db, progress, requestHash, tags)
    await useHostHold(db, progress.definition)
  })
}

function setUp(mode: Rules, definition: Definition): Progress {
  try {
    const fold = new Fold(mode, definition)
    return progressOf(fold, summarize(fold, shownView(fold)))
  } catch (error) {
    throw new LasthitError(
      'bad_config',
      `The rules could not set this battle up: ${(error as Error).message}`,
    )
  }
}
