import type { Backend } from './backend.js'
import type { Plan, Posting } from './checker/record.js'
import type { Dice } from './dice.js'

/** Nobody runs out of stamina or bp. Skills cost coins, which battles pay and clerks spend, so players often lack them. */
const START = [
  { item: 'stamina', amount: 1_000_000 },
  { item: 'bp', amount: 1_000_000 },
  { item: 'coin', amount: 200 },
]

/** Gives four battles in five a host and costs. */
export function withCosts(dice: Dice, request: Plan['request'], players: string[]): Plan['request'] {
  if (dice.chance(0.2)) return request
  const cost = (item: string, most: number) => [{ item, amount: dice.between(1, most) }]
  const skills = Object.keys(request.config.skills ?? {}).filter(
    (type) => type === 'elixir' || dice.chance(0.3),
  )
  const costs = {
    host: [...cost('stamina', 50), ...cost('bp', 5)],
    join: cost('bp', 5),
    ...Object.fromEntries(skills.map((type) => [type, cost('coin', 150)])),
    ...(!request.teams && dice.chance(0.05) && { attack: cost('stamina', 3) }),
  }
  return { ...request, host: players[0], config: { ...request.config, costs } }
}

/** Grants each player their first items, once. */
export function createFunding(call: Backend) {
  const postings: Posting[] = []
  const funded = new Map<string, Promise<unknown>>()
  function fund(player: string) {
    if (!funded.has(player)) {
      const posting = { player, key: 'start', kind: 'grant', spend: [], grant: START, replies: [] }
      postings.push(posting)
      const reply = call(
        'POST',
        `/v1/players/${player}/grants`,
        { items: START },
        { 'idempotency-key': 'start' },
      )
      funded.set(
        player,
        reply.then((given) => posting.replies.push(given)),
      )
    }
    return funded.get(player)
  }
  return { postings, fund }
}
