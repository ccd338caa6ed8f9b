import { type MoveView, viewMoves } from '../combat/config.js'
import { type Field, type FighterView, viewFighter } from '../combat/field.js'
import { type HitLog, type HitsView, viewHits } from '../combat/hits.js'
import type { BattleFacts } from '../rules.js'
import type { GuildWarConfig } from './config.js'
import type { Guild } from './guild.js'

export interface GuildWarState<Stats = unknown> {
  guilds: Guild[]
  field: Field<Stats>
  hits: HitLog
  /** Who broke a crystal. */
  breaker: string | null
}

export interface GuildView {
  readonly id: string
  /** The crystal's. */
  readonly hp: number
  readonly maxHp: number
  readonly score: number
  readonly combo: number
}

export interface MemberView extends FighterView {
  readonly team: string
  /** Until then a member neither shields the crystal nor can be a target. */
  readonly joined: boolean
}

export interface GuildWarView extends HitsView {
  readonly name: string
  readonly teams: readonly GuildView[]
  readonly moves: readonly MoveView[]
  /** Both rosters, team by team. */
  readonly players: readonly MemberView[]
}

export function viewGuildWar(
  { guilds, field, hits }: GuildWarState,
  battle: BattleFacts<GuildWarConfig>,
): GuildWarView {
  const { config } = battle
  return {
    name: config.name,
    teams: guilds.map(({ id, hp, score, combo }) => ({ id, hp, maxHp: config.hp, score, combo })),
    moves: viewMoves(config),
    players: battle.players.map((player) =>
      Object.assign(viewFighter(field, player, config), { team: player.team ?? '', joined: player.joined }),
    ),
    ...viewHits(hits, battle),
  }
}
