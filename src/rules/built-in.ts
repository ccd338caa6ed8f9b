import { guildWar } from './guild-war/guild-war.js'
import { raid } from './raid/raid.js'
import type { Rules } from './rules.js'

/** The modes that every node serves. */
export const builtInRules: readonly Rules[] = [raid, guildWar]
