import type {
  FighterView,
  GuildWarAction,
  GuildWarView,
  MoveType,
  MoveView,
  RaidAction,
  RaidView,
} from '../../rules/index.js'

/** When each of a bot's moves is ready again. A bot starts with `{}`. */
export type Memory = Readonly<Partial<Record<MoveType, number>>>

export interface Turn<View> {
  readonly view: View
  readonly player: string
  /** Battle time. */
  readonly nowMs: number
  readonly random: () => number
  readonly memory: Memory
}

export interface Choice<Action> {
  /** Null if it is best to wait. */
  readonly action: Action | null
  /** For the bot's next turn. */
  readonly memory: Memory
}

type SupportAction = Extract<RaidAction, { type: 'heal' | 'buff' | 'revive' }>
type CombatView = { readonly moves: readonly MoveView[]; readonly players: readonly FighterView[] }

// Every bot sees the same view. If each took every chance to help, most would arrive too late.
const HELP_CHANCE = 0.3
const DEBUFF_CHANCE = 0.05

export function chooseRaidAction(turn: Turn<RaidView>): Choice<RaidAction> {
  const { view, nowMs, random } = turn
  const debuff = view.debuffUntilMs <= nowMs && random() < DEBUFF_CHANCE
  return firstReady<RaidAction>(turn, [
    ...help(turn, view.players),
    ...(debuff ? [{ type: 'debuff' } as const] : []),
    { type: 'attack' },
  ])
}

/** Wears the enemy's shield down, and goes for the crystal the more, the fewer stand before it. */
export function chooseWarAction(turn: Turn<GuildWarView>): Choice<GuildWarAction> {
  const { view, player, random } = turn
  const team = view.players.find(({ id }) => id === player)?.team
  const allies = view.players.filter((member) => member.team === team && member.joined)
  const enemies = view.players.filter((member) => member.team !== team)
  const guards = enemies.filter(({ joined, hp }) => joined && hp > 0)
  const weakest = guards.toSorted((a, b) => a.hp - b.hp).slice(0, 10)
  const victim = random() < (0.6 * guards.length) / enemies.length ? pick(weakest, random) : undefined
  const attack: GuildWarAction = victim ? { type: 'attack', target: victim.id } : { type: 'attack' }
  return firstReady(turn, [...help(turn, allies), attack])
}

function help({ nowMs, random }: Turn<CombatView>, allies: readonly FighterView[]): SupportAction[] {
  if (random() >= HELP_CHANCE) return []
  const needs = [
    ['revive', allies.filter(({ hp }) => hp === 0)],
    ['heal', allies.filter(({ hp, maxHp }) => hp > 0 && hp < maxHp * 0.6)],
    ['buff', allies.filter(({ hp, buffUntilMs }) => hp > 0 && buffUntilMs <= nowMs)],
  ] as const
  return needs.flatMap(([type, needy]) => {
    const ally = pick(needy, random)
    return ally ? [{ type, target: ally.id }] : []
  })
}

function firstReady<Action extends { readonly type: MoveType }>(
  { view, player, nowMs, memory }: Turn<CombatView>,
  wishes: readonly Action[],
): Choice<Action> {
  const able = nowMs >= 0 && view.players.some(({ id, hp }) => id === player && hp > 0)
  for (const action of able ? wishes : []) {
    const move = view.moves.find(({ type }) => type === action.type)
    if (move && nowMs >= (memory[move.type] ?? 0)) {
      return { action, memory: { ...memory, [move.type]: nowMs + move.cooldownMs } }
    }
  }
  return { action: null, memory }
}

function pick<T>(choices: readonly T[], random: () => number): T | undefined {
  return choices[Math.floor(random() * choices.length)]
}
