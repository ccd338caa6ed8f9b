import type { Flag, GuildStep, RunRecord } from './record.js'
import { indexBy, type Stored } from './stored.js'
import { show } from './told.js'

const SEATS = 50

/** Follows each player's joins and leaves, and holds where they lead against both shards. */
export function checkGuilds({ guildSteps }: RunRecord, stored: Stored, flagAny: Flag) {
  const flag = (what: string) => flagAny('guilds agree', what)
  const { guild_members: members, guild_pointers: pointers } = stored
  const [seatsOf, pointerOf, stepsOf] = [
    indexBy(members, 'player_id'),
    indexBy(pointers, 'player_id'),
    indexBy(guildSteps, 'player'),
  ]
  const named = [...members, ...pointers].map((row) => row.player_id)

  for (const player of new Set([...guildSteps.map((step) => step.player), ...named])) {
    const listedIn = show(seatsOf(player).map((row) => row.guild_id))
    const pointsTo = show(pointerOf(player).flatMap((row) => row.guild_id ?? []))
    if (listedIn !== pointsTo) flag(`${player} is listed in ${listedIn}, and points to ${pointsTo}`)
    const possible = follow(stepsOf(player) as GuildStep[], flag).map((guild) => show(guild ? [guild] : []))
    if (!possible.includes(listedIn))
      flag(`${player} is listed in ${listedIn}, and was told ${possible.join(' or ')}`)
  }
  const membersOf = indexBy(members, 'guild_id')
  for (const guild of new Set(members.map((row) => row.guild_id))) {
    if (membersOf(guild).length > SEATS) flag(`${guild} has ${membersOf(guild).length} members`)
  }
  for (const { shard, data } of stored.prepared) flag(`shard ${shard} still has the prepared branch ${data}`)
}

/** The guilds that a player may be in after these steps; null for none. */
function follow(steps: readonly GuildStep[], flag: (what: string) => void) {
  let current: string | null = null
  for (const { player, move, guild, reply } of steps) {
    const answer = reply?.body.error?.code ?? (reply ? 'done' : 'nothing')
    const elsewhere = current !== null && current !== guild
    const right = move === 'leave' ? ['done'] : elsewhere ? ['in_another_guild'] : ['done', 'guild_full']
    if (!right.includes(answer)) flag(`${player}, in ${current}, asked to ${move} ${guild} and got ${answer}`)
    // An earlier try may have found a seat later.
    if (answer === 'guild_full' && reply.sentBefore) return [current, guild]
    if (answer === 'done' && !elsewhere) current = move === 'join' ? guild : null
  }
  return [current]
}
