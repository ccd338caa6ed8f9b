import type { Item, Outcome, Plan } from './record.js'

export type Ruling = ReturnType<typeof referee>

interface Seat {
  /** The connection that speaks for the player. */
  via: string | null
  session?: string
  attempt: number
  /** The damage of each action that counted; the nth has seq n. */
  hits: number[]
  total: number
  /** Which hit of the battle was this player's latest. */
  lastHit: number
}

/** What the protocol and the manual of the two modes say that a log amounts to, when every action is a plain hit. */
export function referee({ request, attacks }: Plan, createdAt: number, segments: readonly string[]) {
  const { teams, config } = request
  const hp = (teams ?? [null]).map(() => config.hp)
  const hpAt = [[...hp]]
  const seats = new Map<string, Seat>()
  const batchesSeen = new Set<string>()
  const sideOf = (player: string) => teams?.findIndex(({ players }) => players.includes(player))
  let ending: { reason: string; killer: string | null } | undefined
  let hitCount = 0

  function obey(node: string, [type, player, link, detail]) {
    const via = `${node} ${link}`
    if (type === 'join' && !seats.has(player))
      seats.set(player, { via, attempt: 0, hits: [], total: 0, lastHit: 0 })
    const seat = seats.get(player)
    if (type === 'join') {
      const abandoned = detail.session === seat.session && detail.attempt < seat.attempt
      if (!abandoned) Object.assign(seat, { via, session: detail.session, attempt: detail.attempt })
    } else if (seat?.via !== via) return
    else if (type === 'leave') seat.via = null
    else if (detail === seat.hits.length + 1) {
      const target = teams ? 1 - sideOf(player) : 0
      const damage = Math.min(attacks[player], hp[target])
      hp[target] -= damage
      seat.hits.push(damage)
      seat.total += damage
      seat.lastHit = ++hitCount
      if (hp[target] === 0) ending = { reason: 'killed', killer: player }
    }
  }

  for (const body of segments) {
    for (const [node, serial, stamp, commands] of JSON.parse(body).batches) {
      if (batchesSeen.has(`${node} ${serial}`)) continue
      batchesSeen.add(`${node} ${serial}`)
      if (stamp >= createdAt + config.durationMs) ending ??= { reason: 'timeout', killer: null }
      for (const command of commands) if (!ending) obey(node, command)
    }
    hpAt.push([...hp])
  }

  function decide({ reason, killer }): Outcome {
    if (!teams) return { reason, winner: killer, winningTeam: null }
    // Only crystals are hit here, so the guild with the higher score is the one with more HP left.
    if (hp[0] === hp[1]) return { reason, winner: null, winningTeam: null }
    const team = teams[hp[0] > hp[1] ? 0 : 1]
    const members = [...seats].filter(([player]) => team.players.includes(player))
    const [[best]] = members.sort(([, a], [, b]) => b.total - a.total || a.lastHit - b.lastHit)
    return { reason, winner: killer ?? best, winningTeam: team.id }
  }
  const outcome = ending && decide(ending)

  function owedTo(player: string): Item[] {
    if (!outcome) return []
    const tiers = player === outcome.winner ? ['winner'] : []
    if (seats.get(player)?.total > 0) tiers.push(teams || outcome.winner ? 'participation' : 'consolation')
    if (teams && outcome.winningTeam === null) tiers.push('draw')
    else if (teams) tiers.push(teams[sideOf(player)].id === outcome.winningTeam ? 'victory' : 'defeat')
    return tiers.flatMap((tier) => config.rewards[tier])
  }

  return { outcome, hpAt, seats, owedTo }
}
