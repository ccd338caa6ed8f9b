import type { Item } from '../../protocol/values.js'
import { count } from '../format.js'

// Sweden writes times as ISO does, with a space for the T.
const LOCAL = new Intl.DateTimeFormat('sv', { dateStyle: 'short', timeStyle: 'medium' })

export const TIME_ZONE = LOCAL.resolvedOptions().timeZone

export function localTime(time: string | number): string {
  return LOCAL.format(new Date(time))
}

/** The server's sentences give times in UTC. */
export function withLocalTimes(text: string): string {
  return text.replace(/(?<= )\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z/g, (time) =>
    Number.isNaN(Date.parse(time)) ? time : localTime(time),
  )
}

/** From what a `datetime-local` field holds. */
export function isoOf(local: string | undefined): string | undefined {
  const time = Date.parse(local ?? '')
  return Number.isNaN(time) ? undefined : new Date(time).toISOString()
}

export function plural(amount: number, one: string, many = `${one}s`): string {
  return `${count(amount)} ${amount === 1 ? one : many}`
}

/** A whole number that may be too large for a `number`. */
export function digits(text: string): string {
  return BigInt(text).toLocaleString('en')
}

export function signed(amount: number): string {
  return `${amount < 0 ? '−' : '+'}${count(Math.abs(amount))}`
}

export function listItems(items: readonly Item[]): string {
  return items.map(({ item, amount }) => `${count(amount)} ${item}`).join(', ')
}

export function totalsOf(items: readonly Item[]): Item[] {
  const totals = new Map<string, number>()
  for (const { item, amount } of items) totals.set(item, (totals.get(item) ?? 0) + amount)
  return [...totals].map(([item, amount]) => ({ item, amount }))
}
