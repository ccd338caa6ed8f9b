/** A battle in which no player has acted for this long is not being fought, whatever its timers do. */
export const IDLE_MS = 10_000

interface Listed {
  readonly id: string
  readonly figures: { readonly actions?: number } | null
}

/** Learns where players are acting, from one list of battles after another. */
export class ActivityTracker {
  #seen = new Map<string, { actions: number | undefined; actedAt: number | undefined }>()

  observe(battles: readonly Listed[], now: number): void {
    const entries = battles.map(({ id, figures }) => {
      const seen = this.#seen.get(id)
      const actions = figures?.actions
      const grew = actions !== undefined && actions > (seen?.actions ?? actions)
      return [id, { actions, actedAt: grew ? now : seen?.actedAt }] as const
    })
    this.#seen = new Map(entries)
  }

  isRecent(id: string, now: number): boolean {
    return now - (this.#seen.get(id)?.actedAt ?? Number.NEGATIVE_INFINITY) < IDLE_MS
  }
}
