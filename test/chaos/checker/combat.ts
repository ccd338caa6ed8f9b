import type { Action, Answer, Plan } from './record.js'

export type Combat = ReturnType<typeof createCombat>

interface Fighter {
  player: string
  side: number
  hp: number
  maxHp: number
  returnsAtMs: number
  buffUntilMs: number
  readyAtMs: Record<string, number>
  contribution: number
  /** Which credit of the battle was this player's latest. It breaks ties. */
  lastCredit: number
}

const refusal = (code: string): Answer => ({ error: { code } })

/**
 * What the manual of the two modes says that each action does, in battles that roll no dice and in which
 * only a boss or a crystal is struck. Rules that were changed multiply every attack by `damageFactor`.
 */
export function createCombat({ request: { teams, config }, stats }: Plan, damageFactor: number) {
  const { skills = {}, phases = [] } = config
  /** The boss's, or each crystal's. */
  const hp = (teams ?? [null]).map(() => config.hp)
  const fighters = new Map<string, Fighter>()
  let phasesBegun = 0
  let debuffUntilMs = 0
  let credits = 0

  function enter(player: string) {
    if (fighters.has(player)) return
    const side = teams?.findIndex(({ players }) => players.includes(player)) ?? 0
    const maxHp = stats[player]?.hp
    const rested = { returnsAtMs: 0, buffUntilMs: 0, readyAtMs: {} }
    fighters.set(player, { player, side, hp: maxHp, maxHp, ...rested, contribution: 0, lastCredit: 0 })
  }

  function blast(damage: number, nowMs: number) {
    for (const fighter of fighters.values()) {
      if (fighter.hp === 0) continue
      fighter.hp = Math.max(0, fighter.hp - damage)
      if (fighter.hp === 0) Object.assign(fighter, { buffUntilMs: 0, returnsAtMs: nowMs + config.knockOutMs })
    }
  }

  function attack(user: Fighter, nowMs: number) {
    const target = teams ? 1 - user.side : 0
    const buff = nowMs < user.buffUntilMs ? skills.buff.percent : 0
    const debuff = nowMs < debuffUntilMs ? skills.debuff.percent : 0
    const full = Math.round((stats[user.player].attack * damageFactor * (100 + buff + debuff)) / 100)
    const damage = Math.min(full, hp[target])
    hp[target] -= damage
    while (hp[target] * 100 <= config.hp * phases[phasesBegun]?.hpPercent)
      blast(phases[phasesBegun++].blast, nowMs)
    return { credit: damage, result: { damage, critical: false } }
  }

  function debuff(nowMs: number) {
    if (nowMs < debuffUntilMs) return undefined
    debuffUntilMs = nowMs + skills.debuff.durationMs
    return { credit: skills.debuff.contribution, result: {} }
  }

  function support(user: Fighter, { type, target }: Action, nowMs: number) {
    const order = teams?.flatMap(({ players }) => players) ?? [...fighters.keys()]
    const start = order.indexOf(user.player)
    const fits = {
      heal: (ally: Fighter) => ally.hp > 0 && ally.hp < ally.maxHp,
      revive: (ally: Fighter) => ally.hp === 0,
      buff: (ally: Fighter) => ally.hp > 0 && ally.buffUntilMs <= nowMs,
    }[type]
    const ally = (target ? [target] : [...order.slice(start), ...order.slice(0, start)])
      .map((player) => fighters.get(player))
      .find((fighter) => fighter?.side === user.side && fits(fighter))
    if (!ally) return undefined
    let restored = 0
    if (type === 'heal') restored = Math.min(skills.heal.amount, ally.maxHp - ally.hp)
    else if (type === 'revive') restored = (ally.maxHp * skills.revive.hpPercent) / 100
    else ally.buffUntilMs = nowMs + skills.buff.durationMs
    ally.hp += restored
    return { credit: skills[type].contribution ?? restored, result: { target: ally.player, restored } }
  }

  function act(player: string, action: Action, nowMs: number): Answer {
    const { type } = action
    const user = fighters.get(player)
    for (const fighter of fighters.values()) {
      if (fighter.hp === 0 && fighter.returnsAtMs <= nowMs) fighter.hp = fighter.maxHp
    }
    if (type === 'elixir') {
      if (user.hp > 0) return refusal('bad_target')
      user.hp = user.maxHp
      return { result: { restored: user.hp, readyAtMs: nowMs } }
    }
    if (user.hp === 0) return refusal('knocked_out')
    if (nowMs < user.readyAtMs[type]) return refusal('cooldown')
    const effect =
      type === 'attack'
        ? attack(user, nowMs)
        : type === 'debuff'
          ? debuff(nowMs)
          : support(user, action, nowMs)
    if (!effect) return refusal('bad_target')
    user.readyAtMs[type] = nowMs + (skills[type] ?? config).cooldownMs
    user.contribution += effect.credit
    user.lastCredit = ++credits
    return { result: { ...effect.result, readyAtMs: user.readyAtMs[type] } }
  }

  return { hp, fighters, enter, act }
}
