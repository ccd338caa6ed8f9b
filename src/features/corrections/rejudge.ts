import { isDeepStrictEqual } from 'node:util'
import { readBattle } from '../../battle/battle-rows.js'
import { foldFromCheckpoint } from '../../battle/log/log-rows.js'
import { draftBattle } from '../../engine/definition.js'
import { Fold } from '../../engine/fold.js'
import { isParked } from '../../engine/parking.js'
import type { Award, Grant, Verdict } from '../../engine/verdict.js'
import type { Rules } from '../../rules/rules.js'
import type { Boss } from '../catalog/bosses.js'
import { Revisions } from '../catalog/revisions.js'
import type { CorrectionParts, Proposal } from './correction.js'

/** What one battle granted a player, and what it should have. */
export interface Claim {
  readonly player: string
  /** Undefined if the outcome does not name the player. */
  readonly granted: readonly Grant[] | undefined
  readonly right: readonly Grant[]
}

export interface Judgement {
  readonly claims: readonly Claim[]
  /** Why the battle can't be corrected. */
  readonly skipped?: string
}

export interface Judge {
  readonly bosses: { readonly wrong: readonly Boss[]; readonly right: readonly Boss[] }
  rejudge(battle: string): Promise<Judgement>
}

/**
 * The fight stands as it was fought: the log is folded under the battle's own config, and only the `rewards` hook
 * sees the right one. Its dice come from the battle's seed, so it draws what it would have drawn then.
 */
export async function judgeFor({ shards, rules }: CorrectionParts, proposal: Proposal): Promise<Judge> {
  const revisions = new Revisions(shards)
  const bosses = {
    wrong: await revisions.bossesOf(proposal.revision),
    right: await revisions.bossesOf(proposal.right),
  }
  const skip = (skipped: string): Judgement => ({ claims: [], skipped })

  async function rejudge(id: string): Promise<Judgement> {
    const shard = shards.of(id)
    const { definition, verdict, pruned } = await readBattle(shard, id)
    if (!verdict) throw new Error('the battle has ended, and its outcome is gone')
    if (['void', 'cancelled'].includes(verdict.outcome.reason)) return { claims: [] }
    const [wrong, right] = [bosses.wrong, bosses.right].map((all) =>
      all.find((boss) => boss.id === definition.catalog?.id),
    )
    if (right?.rules !== definition.rules)
      return skip(
        `revision ${proposal.right} has no ${definition.rules} ${JSON.stringify(definition.catalog?.id)}`,
      )
    if (proposal.number === 1 && isDeepStrictEqual(wrong?.config, right.config)) return { claims: [] }
    if (pruned) return skip('its log is pruned')

    const mode = rules.pinnedBy(definition)
    const fold = await foldFromCheckpoint(shard, mode, definition).catch((error) => {
      if (!isParked(error)) throw error
    })
    if (!fold?.ended) return skip('its log does not fold')
    try {
      // Otherwise a change of the rules since then would pass for a change of the table.
      if (!isDeepStrictEqual(fold.verdict().awards, verdict.awards))
        return skip('the rules no longer give its stored outcome')
      return { claims: claimsOf(fold, verdict, awardsUnder(right, mode, fold), proposal) }
    } catch (error) {
      return skip((error as Error).message)
    }
  }
  return { bosses, rejudge }
}

function awardsUnder(boss: Boss, mode: Rules, fold: Fold): readonly Award[] {
  const { definition } = fold
  const teams = definition.teams.map(({ id, players }) => ({ id, players: [...players] }))
  const { config } = draftBattle(definition.id, { config: structuredClone(boss.config), teams }, mode)
  const rewards: Rules['rewards'] = (state, result, battle) =>
    mode.rewards?.(state, result, { ...battle, config }) ?? []
  return new Fold({ ...mode, rewards }, definition, fold.save()).verdict().awards
}

function claimsOf(fold: Fold, verdict: Verdict, awards: readonly Award[], { number }: Proposal): Claim[] {
  const byPlayer = (all: readonly Award[]): Map<string, Grant[]> =>
    new Map(all.map((award) => [award.player, award.grants]))
  const [granted, right] = [byPlayer(verdict.awards), byPlayer(awards)]
  const seated = fold.state.seats.map(({ player }) => player.id)
  const claims = [...new Set([...granted.keys(), ...right.keys(), ...seated, fold.definition.host])]
    .filter((player) => player !== null)
    .map((player) => ({ player, granted: granted.get(player), right: right.get(player) ?? [] }))
  // An earlier correction may have paid or taken from anyone.
  return number > 1 ? claims : claims.filter((claim) => !isDeepStrictEqual(claim.granted ?? [], claim.right))
}
