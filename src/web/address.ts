import { useEffect, useState } from 'preact/hooks'

const TICKET_KEY = 'lasthit.ticket'

/** The node that served the page, with any prefix that a proxy put before it. */
export const SERVER = new URL('.', location.href).href

/** Everything that the page shows follows from the URL's fragment, which no server or proxy ever sees. */
export interface Address {
  readonly battle: string | null
  readonly replay: boolean
  readonly follow: boolean
  readonly page: number
  readonly ticket: string | undefined
}

export function hrefOf(fields: Record<string, string | number> = {}): string {
  return `#${new URLSearchParams(Object.entries(fields).map(([name, value]) => [name, String(value)]))}`
}

export function useAddress(): Address {
  const [address, setAddress] = useState(readAddress)
  useEffect(() => {
    const update = (): void => setAddress(readAddress())
    addEventListener('hashchange', update)
    return () => removeEventListener('hashchange', update)
  }, [])
  return address
}

export function saveTicket(ticket: string): void {
  sessionStorage.setItem(TICKET_KEY, ticket)
  dispatchEvent(new Event('hashchange'))
}

function readAddress(): Address {
  const fields = new URLSearchParams(location.hash.slice(1))
  const given = fields.get('ticket')
  if (given) {
    // Out of the address bar, which may be on a stream.
    sessionStorage.setItem(TICKET_KEY, given)
    fields.delete('ticket')
    history.replaceState(null, '', `#${fields}`)
  }
  const ticket = sessionStorage.getItem(TICKET_KEY) ?? undefined
  return {
    battle: fields.get('battle') || battleOf(ticket),
    replay: fields.has('replay'),
    follow: fields.has('follow'),
    page: Math.max(1, Math.floor(Number(fields.get('page'))) || 1),
    ticket,
  }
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
