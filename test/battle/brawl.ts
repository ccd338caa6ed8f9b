import { defineRules, z } from '../../src/rules/index.js'
import { until } from '../support/desk.js'
import { type Fleet, GEM } from '../support/fleet.js'

/**
 * A studio's own boss, as one deploy has it. Every variant has the same name and version. Like the example in
 * the docs, it ranks and pays without asking who was kicked.
 */
export function brawl({
  damage = 100,
  /** Answers hits with null, so that only the ending tells two deploys apart. */
  mute = false,
  /** Makes `smash`, the timer and `rewards` throw. */
  bug = false,
  /** Keeps one more field in the state, and shows it. */
  tally = false,
} = {}) {
  const trip = () => {
    if (bug) throw new Error('the bug')
  }
  return defineRules({
    name: 'brawl',
    version: 1,
    config: z.object({ durationMs: z.int().default(600_000), prize: z.number().default(GEM.amount) }),
    action: z.enum(['hit', 'smash', 'wait', 'arm']),
    setup: () => ({ hp: 1000, dealt: [], killer: null, ...(tally ? { tally: { hits: 0 } } : {}) }),
    join(state, { index }) {
      state.dealt[index] = 0
    },
    act(state, player, action, battle) {
      if (action === 'arm') battle.schedule(battle.nowMs + 1, 'fuse')
      if (action === 'arm' || action === 'wait') return null
      if (action === 'smash') trip()
      const dealt = action === 'smash' ? state.hp : Math.min(state.hp, damage)
      if (tally) state.tally.hits++
      state.hp -= dealt
      state.dealt[player.index] += dealt
      if (state.hp === 0) {
        state.killer = player.id
        battle.end('killed')
      }
      return mute ? null : { hp: state.hp }
    },
    timer: trip,
    view: ({ hp, killer, tally }) => ({ hp, killer, hits: tally?.hits ?? null }),
    outcome(state, _reason, { players }) {
      const ranking = players
        .map(({ id, index }) => ({ player: id, contribution: state.dealt[index] }))
        .sort((a, b) => b.contribution - a.contribution)
      return { winner: state.killer ?? ranking[0]?.player ?? null, winningTeam: null, ranking }
    },
    rewards(_state, { winner }, { config, players }) {
      trip()
      return [
        { player: winner, tier: 'winner', items: [{ ...GEM, amount: config.prize }] },
        ...players.map(({ id }) => ({ player: id, tier: 'came', items: [{ item: 'coin', amount: 1 }] })),
      ].filter(({ player }) => player !== null)
    },
  })
}

/** The battle's row in the list, which runs no rules and so wakes nothing. */
export async function listed(fleet: Fleet, id: string, node = 0) {
  const list = async () => (await fleet.api('GET', '/v1/battles?limit=200', undefined, { node })).body.battles
  return (await until(list)).find((battle) => battle.id === id)
}

export async function parkedReason(fleet: Fleet, id: string, node = 0) {
  return until(async () => (await listed(fleet, id, node)).parkedReason)
}

export async function explained(fleet: Fleet, id: string, player: string, node = 0) {
  const path = `/v1/players/${player}/explain?battle=${id}`
  return (await fleet.api('GET', path, undefined, { node })).body.battles[0]
}

export function order(fleet: Fleet, id: string, kind: string, body = {}, how = {}) {
  return fleet.api('POST', `/v1/battles/${id}/${kind}`, { reason: 'a test', ...body }, how)
}
