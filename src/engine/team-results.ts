import { z } from 'zod'
import type { Json } from '../protocol/json.js'
import type { Team } from '../rules/rules.js'
import type { Award } from './verdict.js'

export const teamResultSchema = z.object({
  id: z.string(),
  players: z.array(z.string()).readonly().describe('The whole roster, with those who never came.'),
  score: z
    .number()
    .nullable()
    .describe('From `teams` in the view. Without that, its players’ contributions, and null until the end.'),
})

const scoresSchema = z.object({ teams: z.array(z.object({ id: z.string(), score: z.number() })) })

/** Every team of a battle with its score. `awards` is null until the battle has an outcome. */
export function teamResultsOf(
  teams: readonly Team[],
  view: Json,
  awards: readonly Award[] | null,
): z.infer<typeof teamResultSchema>[] {
  const shown = scoresSchema.safeParse(view).data?.teams
  return teams.map(({ id, players }) => {
    const total = awards?.reduce((sum, { team, contribution }) => sum + (team === id ? contribution : 0), 0)
    return { id, players, score: shown?.find((team) => team.id === id)?.score ?? total ?? null }
  })
}
