/** A battle in which no hit has landed for this long is not being fought, whoever is online. */
export const IDLE_MS = 10_000

/** Numbers that a hit lowers, from a view or a lobby's figures: each HP, and each team's score negated. */
function gaugesOf(shown: unknown): number[] {
  const { hp, teams } = Object(shown)
  const ofTeams = Array.isArray(teams) ? teams.flatMap((team) => [team?.hp, -team?.score]) : []
  return [hp, ...ofTeams].filter(Number.isFinite)
}

/** Whether an HP fell or a score rose. A boss that heals or strikes back does neither. */
function showsHit(before: unknown, after: unknown): boolean {
  const earlier = gaugesOf(before)
  return gaugesOf(after).some((gauge, index) => gauge < (earlier[index] ?? gauge))
}

/** Whether a change of view means fighting. In a view with no HP or score, any change has to count. */
export function showsFighting(before: unknown, after: unknown): boolean {
  return gaugesOf(after).length === 0 || showsHit(before, after)
}

/** Learns where hits are landing, from one list of battles after another. */
export class HitTracker {
  #seen = new Map<string, { figures: unknown; hitAt: number | undefined }>()

  observe(battles: readonly { id: string; figures: unknown }[], now: number): void {
    const entries = battles.map(({ id, figures }) => {
      const seen = this.#seen.get(id)
      return [id, { figures, hitAt: showsHit(seen?.figures, figures) ? now : seen?.hitAt }] as const
    })
    this.#seen = new Map(entries)
  }

  isRecent(id: string, now: number): boolean {
    return now - (this.#seen.get(id)?.hitAt ?? Number.NEGATIVE_INFINITY) < IDLE_MS
  }
}
