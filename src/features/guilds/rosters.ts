import { z } from 'zod'
import { LasthitError } from '../../protocol/errors.js'
import { idSchema } from '../../protocol/values.js'
import type { Shards } from '../../store/mysql/shards.js'
import { readGuild } from './guilds.js'

const MAX_GUILDS = 20
const TRIES = 3

/** The `guilds` of a request for a battle. */
export const guildIdsSchema = z
  .array(idSchema)
  .min(1)
  .max(MAX_GUILDS)
  .optional()
  .describe('In place of `teams`: guilds whose members, as they are now, become the teams.')

interface Sides {
  readonly guilds?: string[]
  readonly teams?: { id: string; players: string[] }[]
}

/** Replaces a request's `guilds` with `teams`. The battle pins those, so later joins and leaves pass it by. */
export async function freezeRosters<Request extends Sides>(
  shards: Shards,
  { guilds, ...request }: Request,
): Promise<Omit<Request, 'guilds'>> {
  if (!guilds) return request
  if (request.teams) throw new LasthitError('bad_teams', 'Give guilds or teams, not both.')
  if (new Set(guilds).size < guilds.length) throw new LasthitError('bad_teams', 'guilds: one is listed twice')
  const teamOf = async (id: string): Promise<{ id: string; players: string[] }> => {
    const { members } = await readGuild(shards, id)
    if (members.length === 0)
      throw new LasthitError('guild_empty', `Guild ${JSON.stringify(id)} has no members.`)
    return { id, players: members.map((member) => member.player) }
  }
  for (let tries = 0; tries < TRIES; tries++) {
    const teams = await Promise.all(guilds.map(teamOf))
    // The shards are read at different moments, so a player who changes sides just then can show on both.
    const players = teams.flatMap((team) => team.players)
    if (new Set(players).size === players.length) return { ...request, teams }
  }
  throw new LasthitError('unavailable', 'Players keep moving between these guilds. Try again.')
}
