import { isDeepStrictEqual } from 'node:util'
import { readBattle } from '../../battle/battle-rows.js'
import { type Definition, draftBattle } from '../../engine/definition.js'
import { Fold } from '../../engine/fold.js'
import type { Award, Grant, Verdict } from '../../engine/verdict.js'
import type { BaseConfig, Rules } from '../../rules/rules.js'
import type { Boss } from '../catalog/bosses.js'
import { Revisions } from '../catalog/revisions.js'
import type { CorrectionParts, Proposal } from './correction.js'
import { type Ending, readEnding } from './ending.js'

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
    const stored = await readBattle(shard, id)
    const { definition, verdict } = stored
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

    const ending = await readEnding(shard, rules.pinnedBy(definition), stored, verdict)
    if (!ending) return skip('its log does not fold')
    try {
      // Otherwise a change of the rules, or a lost state, would pass for a change of the table.
      if (!isDeepStrictEqual(awardsUnder(definition.config, ending, definition), verdict.awards))
        throw new Error('the rules do not give its stored outcome')
      const teams = definition.teams.map((team) => ({ ...team, players: [...team.players] }))
      const { config } = draftBattle(id, { config: structuredClone(right.config), teams }, ending.rules)
      const others = [...ending.seated, definition.host]
      return { claims: claimsOf(verdict, awardsUnder(config, ending, definition), others, proposal) }
    } catch (error) {
      return skip(`${stored.pruned ? 'its log is pruned, and ' : ''}${(error as Error).message}`)
    }
  }
  return { bosses, rejudge }
}

function awardsUnder(config: BaseConfig, { rules, saved }: Ending, definition: Definition): readonly Award[] {
  const rewards: Rules['rewards'] = (state, result, battle) =>
    rules.rewards?.(state, result, { ...battle, config }) ?? []
  return new Fold({ ...rules, rewards }, definition, saved).verdict().awards
}

function claimsOf(
  verdict: Verdict,
  awards: readonly Award[],
  others: readonly (string | null)[],
  { number }: Proposal,
): Claim[] {
  const byPlayer = (all: readonly Award[]): Map<string, Grant[]> =>
    new Map(all.map((award) => [award.player, award.grants]))
  const [granted, right] = [byPlayer(verdict.awards), byPlayer(awards)]
  const claims = [...new Set([...granted.keys(), ...right.keys(), ...others])]
    .filter((player) => player !== null)
    .map((player) => ({ player, granted: granted.get(player), right: right.get(player) ?? [] }))
  // An earlier correction may have paid or taken from anyone.
  return number > 1 ? claims : claims.filter((claim) => !isDeepStrictEqual(claim.granted ?? [], claim.right))
}
