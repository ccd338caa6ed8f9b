import type { Json } from '../../protocol/json.js'

/** One connection's private view: what it was last sent, and what it is to be sent next. */
export class PrivateView {
  #sent: Json | undefined
  #sentText: string | undefined
  #nextText: string | undefined

  /** Encodes the view if it has changed. It is safe to interrupt and to repeat. Undefined is no view at all. */
  compare(view: unknown): void {
    this.#nextText = view === undefined || isSame(this.#sent, view) ? undefined : JSON.stringify(view)
  }

  /** The view as JSON if it is news, after which it counts as sent. */
  take(): string | undefined {
    const text = this.#nextText
    this.#nextText = undefined
    if (text === undefined || text === this.#sentText) return undefined
    this.#sentText = text
    this.#sent = JSON.parse(text)
    return text
  }
}

/** It runs for every player at every tick and nearly always says yes, so it builds no text and no lists of keys. */
function isSame(sent: unknown, view: unknown): boolean {
  if (typeof sent !== 'object' || typeof view !== 'object' || sent === null || view === null)
    return sent === view
  if (Array.isArray(sent) || Array.isArray(view)) {
    if (!Array.isArray(sent) || !Array.isArray(view) || sent.length !== view.length) return false
    return sent.every((item, index) => isSame(item, view[index]))
  }
  const [before, after] = [sent as Record<string, unknown>, view as Record<string, unknown>]
  let unmatched = 0
  for (const _ in before) unmatched++
  for (const key in after) {
    if (after[key] === undefined) continue
    if (!isSame(before[key], after[key])) return false
    unmatched--
  }
  return unmatched === 0
}
