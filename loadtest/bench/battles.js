// The battles that every side plays: the body that creates each, and the tickets of its players.

export const PLAYERS = 100
/** More than any run can take away, yet within 32 bits, past which Colyseus would send it as a long float. */
const HP = 4_000_000_000
const CONFIG = { hp: HP, cooldownMs: 0, durationMs: 3_600_000 }

const ticketsOf = (battle, length = PLAYERS) =>
  Array.from({ length }, (_, seat) => ({ sub: `${battle}-p${seat}`, battle }))

export function boss(maxPlayers = PLAYERS) {
  const request = { rules: 'raid', config: { ...CONFIG, maxPlayers } }
  return { id: 'boss', request, tickets: ticketsOf('boss', maxPlayers) }
}

/** Each pays every player one grant when it ends. */
export function wars(count, { name = 'war', rules = 'guild-war', tickMs } = {}) {
  const medal = [{ item: 'medal', amount: 1 }]
  const config = { ...CONFIG, rewards: { victory: medal, defeat: medal } }
  return Array.from({ length: count }, (_, index) => {
    const id = `${name}${index}`
    const tickets = ticketsOf(id)
    const ids = tickets.map(({ sub }) => sub)
    const teams = [
      { id: 'red', players: ids.slice(0, PLAYERS / 2) },
      { id: 'blue', players: ids.slice(PLAYERS / 2) },
    ]
    return { id, request: { rules, config, teams, tickMs }, tickets }
  })
}

/** Stats with which one blow breaks a crystal, through any shield. */
export const LETHAL = { attack: 100 * HP }

export function hpLost(view) {
  return (view.teams ?? [view]).reduce((sum, { hp, maxHp }) => sum + maxHp - hp, 0)
}
