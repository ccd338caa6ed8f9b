import { useEffect, useState } from 'preact/hooks'
import { MAX_PAGES, MAX_SEARCH_CHARS, SEARCH_FIELDS, type SearchField } from '../protocol/lobby.js'
import { battleOf, savedTicket, saveTicket } from './ticket.js'

/** The node that served the page, with any prefix that a proxy put before it. */
export const SERVER = new URL('.', location.href).href

/** Everything that the page shows follows from the URL's fragment, which no server or proxy ever sees. */
export interface Address {
  readonly battle: string | null
  /** The player who is followed. */
  readonly player: string | null
  readonly replay: boolean
  /** Where a replay stands. `frame` tells apart the hits of one millisecond. */
  readonly position: { readonly timeMs: number; readonly frame: number } | null
  /** Wall mode. */
  readonly follow: boolean
  readonly page: number
  readonly search: string
  readonly by: SearchField | undefined
  readonly changingTicket: boolean
  readonly ticket: string | undefined
}

/** A field that is null, undefined or empty is left out. */
export type Fields = Readonly<Record<string, string | number | null | undefined>>

export function hrefOf(fields: Fields = {}): string {
  const given = Object.entries(fields).filter(([, value]) => (value ?? '') !== '')
  return `#${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`
}

/** The present address with some fields changed. */
export function hrefWith(changes: Fields): string {
  // A field with no value, as in `#replay`, is a flag that is set.
  const present = [...fieldsNow()].map(([name, value]) => [name, FLAGS.includes(name) ? 1 : value])
  return hrefOf({ ...Object.fromEntries(present), ...changes })
}

/** Changes the address without adding a step for Back to undo. */
export function amendAddress(changes: Fields): void {
  history.replaceState(null, '', hrefWith(changes))
  dispatchEvent(new Event('hashchange'))
}

export function useAddress(): Address {
  const [address, setAddress] = useState(readAddress)
  useEffect(() => {
    const update = (): void => setAddress(readAddress())
    addEventListener('hashchange', update)
    update()
    return () => removeEventListener('hashchange', update)
  }, [])
  return address
}

const FLAGS = ['replay', 'follow', 'change-ticket']

function fieldsNow(): URLSearchParams {
  return new URLSearchParams(location.hash.slice(1))
}

function readAddress(): Address {
  const fields = fieldsNow()
  const given = fields.get('ticket')
  if (given) {
    saveTicket(given)
    // Out of the address bar, which may be on a stream.
    history.replaceState(null, '', hrefWith({ ticket: null }))
  }
  const ticket = savedTicket()
  const whole = (name: string): number => Math.max(0, Math.floor(Number(fields.get(name))) || 0)
  return {
    battle: fields.get('battle') || battleOf(ticket),
    player: fields.get('player') || null,
    replay: fields.has('replay'),
    position: fields.has('t')
      ? { timeMs: whole('t'), frame: fields.has('frame') ? whole('frame') : -1 }
      : null,
    follow: fields.has('follow'),
    page: Math.min(MAX_PAGES, Math.max(1, whole('page'))),
    search: (fields.get('search') ?? '').trim().slice(0, MAX_SEARCH_CHARS),
    by: SEARCH_FIELDS.find((field) => field === fields.get('by')),
    changingTicket: fields.has('change-ticket'),
    ticket,
  }
}
