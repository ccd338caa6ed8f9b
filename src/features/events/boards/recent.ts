const MAX_ENTRIES = 32

/** Shares a costly reading between requests, for as long as its key holds and it is younger than `keepMs`. */
export class Recent<T> {
  readonly #keepMs: number
  readonly #entries = new Map<string, { key: string; value: Promise<T>; until: number }>()

  constructor(keepMs: number) {
    this.#keepMs = keepMs
  }

  get(name: string, key: string, read: () => Promise<T>): Promise<T> {
    const known = this.#entries.get(name)
    if (known?.key === key && performance.now() < known.until) return known.value
    const entry = { key, value: read(), until: Number.POSITIVE_INFINITY }
    const keepFor = (ms: number) => (): void => {
      entry.until = performance.now() + ms
    }
    entry.value.then(keepFor(this.#keepMs), keepFor(0))
    this.#entries.delete(name)
    this.#entries.set(name, entry)
    for (const oldest of [...this.#entries.keys()].slice(0, -MAX_ENTRIES)) this.#entries.delete(oldest)
    return entry.value
  }
}
