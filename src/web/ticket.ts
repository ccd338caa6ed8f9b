import { MAX_FRAME_BYTES } from '../protocol/limits.js'

const KEY = 'lasthit.ticket'
/** It has to fit in a join. */
const MAX_CHARS = MAX_FRAME_BYTES - 64

export function savedTicket(): string | undefined {
  return sessionStorage.getItem(KEY) || undefined
}

/** An empty one forgets the ticket. */
export function saveTicket(ticket: string): void {
  sessionStorage.setItem(KEY, ticket.trim())
}

/** What is wrong with a ticket that could not even be sent. */
export function flawOf(ticket = ''): string | null {
  if (ticket.length > MAX_CHARS) return 'That is too long to be a ticket. Copy the ticket alone.'
  if (ticket.includes('…')) return 'This ticket was cut short: it has “…” in it. Copy all of it.'
  const [stray] = /[^ -~]/u.exec(ticket) ?? []
  return stray ? `A ticket never has ${stray} in it. Copy the ticket alone, with no quotation marks.` : null
}

/** A ticket for one battle can't open the lobby, so it leads straight to that battle. */
export function battleOf(ticket = ''): string | null {
  try {
    const base64 = (ticket.split('.')[1] ?? '').replaceAll('-', '+').replaceAll('_', '/')
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0))
    const { battle } = JSON.parse(new TextDecoder().decode(bytes))
    return typeof battle === 'string' ? battle : null
  } catch {
    // A studio's own tickets need not be JWTs.
    return null
  }
}
