import type { Action, Answer } from './record.js'

interface Seat {
  /** The connection that speaks for the player, as its node and link. */
  via: string | null
  session: string
  attempt: number
  /** Each action that used up a seq; the nth has seq n. */
  turns: { session: string; action: Action; answer: Answer }[]
}

/** Who holds each player's seat, and which sessions and connections were turned away. */
export function createSeats() {
  const seats = new Map<string, Seat>()
  const kicked = new Set<string>()
  /** The code for each session that may never come back. */
  const barred = new Map<string, string>()
  /** The code for each connection, as its session and attempt, that was let in and later closed. */
  const evicted = new Map<string, string>()
  /** The same for those that were never let in. */
  const rejected = new Map<string, string>()

  function evict(seat: Seat | undefined, code: string) {
    if (seat?.via) evicted.set(`${seat.session} ${seat.attempt}`, code)
  }

  return {
    ...{ seats, kicked, barred, evicted, rejected },

    /** Returns whether the connection got the seat. */
    join(player: string, via: string, { session, attempt }, threw: boolean) {
      const seat = seats.get(player)
      if (threw) barred.set(session, 'rule_error')
      const abandoned = session === seat?.session && attempt < seat.attempt
      const code = barred.get(session) ?? (abandoned ? 'replaced' : kicked.has(player) ? 'kicked' : undefined)
      if (code) {
        rejected.set(`${session} ${attempt}`, code)
        return false
      }
      evict(seat, 'replaced')
      if (seat && seat.session !== session) barred.set(seat.session, 'replaced')
      seats.set(player, { via, session, attempt, turns: seat?.turns ?? [] })
      return true
    },

    kick(player: string) {
      const seat = seats.get(player)
      kicked.add(player)
      evict(seat, 'kicked')
      if (seat) seat.via = null
    },
  }
}
