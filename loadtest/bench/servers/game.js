import { guildWar, isRefusal, raid } from '../../../dist/rules/index.js'

/** Lasthit's built-in rules with none of its engine around them, so that every side plays the same game. */
export class Game {
  #timers = []
  #startedAt = performance.now()

  /** `request` is the body that creates a battle on Lasthit. */
  constructor(id, { rules, config, teams = [] }) {
    this.rules = rules === 'raid' ? raid : guildWar
    this.battle = {
      id,
      config: this.rules.config.parse(config),
      host: null,
      teams,
      players: [],
      nowMs: 0,
      over: false,
      random: Math.random,
      schedule: (atMs, name, data) => {
        this.#timers.push({ atMs, name, data })
        this.#timers.sort((a, b) => a.atMs - b.atMs)
      },
      end: () => {
        this.battle.over = true
      },
    }
    for (const team of teams) for (const player of team.players) this.#seat(player, team.id)
    this.state = this.rules.setup(this.battle)
  }

  join({ sub, stats = {} }) {
    const player = this.battle.players.find(({ id }) => id === sub) ?? this.#seat(sub, null)
    if (!player.joined) this.rules.join(this.state, player, this.rules.stats.parse(stats), this.battle)
    return Object.assign(player, { joined: true, online: true })
  }

  /** Returns the result. The benchmark sends nothing that the rules should refuse, so a refusal throws. */
  act(player, action) {
    const { rules, state, battle } = this
    battle.nowMs = Math.floor(performance.now() - this.#startedAt)
    while (this.#timers[0]?.atMs <= battle.nowMs) rules.timer(state, this.#timers.shift(), battle)
    const result = rules.act(state, player, rules.action.parse(action), battle)
    if (isRefusal(result)) throw new Error(`refused: ${result.code}`)
    return result
  }

  view() {
    return this.rules.view(this.state, this.battle)
  }

  #seat(id, team) {
    const { players } = this.battle
    const player = { id, index: players.length, name: id, team, joined: false, online: false, kicked: false }
    players.push(player)
    return player
  }
}
