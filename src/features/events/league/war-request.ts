import { z } from 'zod'
import { type BattleRequest, draftBattle } from '../../../engine/definition.js'
import { isStoreFault, LasthitError } from '../../../protocol/errors.js'
import { parseOrThrow } from '../../../protocol/values.js'
import { creationSchema, resolveRequest } from '../../catalog/request.js'
import type { EventParts } from '../parts.js'

const { rules, version, config, catalog, tickMs } = creationSchema.shape

export const warSchema = z
  .strictObject({ rules, version, config, catalog, tickMs })
  .describe('As in a request for a battle. The rules must take two teams.')

export interface War {
  /** With the version pinned, and no teams. */
  readonly request: BattleRequest
  readonly durationMs: number
  readonly maxTeamSize: number
}

/** Turns a league's `battle` into rules and a config, as they are now, and checks that they make a war. */
export async function resolveWar(
  { revisions, rules: book }: Pick<EventParts, 'revisions' | 'rules'>,
  war: z.infer<typeof warSchema>,
): Promise<War> {
  try {
    const request = await resolveRequest(revisions, parseOrThrow(creationSchema, war, 'bad_request'))
    const mode = book.choose(request.rules, request.version)
    if (mode.teams?.count !== 2)
      throw new LasthitError('bad_request', `rules: ${mode.name} is not played by two teams`)
    const teams = ['home', 'away'].map((id) => ({ id, players: [id] }))
    const { durationMs } = draftBattle('', { ...request, teams }, mode).config
    return { request: { ...request, version: mode.version }, durationMs, maxTeamSize: mode.teams.maxSize }
  } catch (error) {
    if (!(error instanceof LasthitError)) throw error
    const { code, message } = error
    throw isStoreFault(error) ? error : new LasthitError(code, `league.battle.${message}`)
  }
}
