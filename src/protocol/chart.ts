export const MAX_SAMPLES = 600
const MAX_NUMBERS = 24

/** The numbers of a view at one moment of battle time. */
export interface Sample {
  readonly timeMs: number
  readonly numbers: Readonly<Record<string, number>>
}

/** Takes the numbers at the top of a view by their names, and each team's score as `teams/0` and so on. */
export function sampleOf({ timeMs, state }: { timeMs: number; state: unknown }): Sample {
  const view = (typeof state === 'object' && !Array.isArray(state) ? { ...state } : {}) as { teams?: unknown }
  const teams = Array.isArray(view.teams) ? view.teams : []
  const entries = [...Object.entries(view), ...teams.map((team, side) => [`teams/${side}`, team?.score])]
  const numbers = entries.filter(([, value]) => Number.isFinite(value)).slice(0, MAX_NUMBERS)
  return { timeMs, numbers: Object.fromEntries(numbers) }
}

/** Adds to a history. A full one gives up the sample whose loss leaves the smallest gap. */
export function extend(history: readonly Sample[], sample: Sample): readonly Sample[] {
  if (sample.timeMs < 0) return history
  const all = [...history.filter(({ timeMs }) => timeMs < sample.timeMs), sample]
  if (all.length <= MAX_SAMPLES) return all
  const gaps = all.slice(2).map(({ timeMs }, index) => timeMs - (all[index]?.timeMs ?? 0))
  return all.toSpliced(1 + gaps.indexOf(Math.min(...gaps)), 1)
}
