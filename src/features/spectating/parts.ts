import type { Battles } from '../../battle/battles.js'
import type { BattleParts } from '../../battle/parts.js'
import type { Settings } from '../../runtime/settings.js'
import type { TimeSlicer } from '../../runtime/time-slicer.js'
import type { EventBoards } from '../events/boards/event-boards.js'

/** What everything that a node shows to spectators is made from. */
export interface FeedParts extends Pick<BattleParts, 'shards' | 'homeOf' | 'rules' | 'runaways' | 'tasks'> {
  readonly battles: Battles
  readonly rankings: EventBoards
  readonly slicer: TimeSlicer
  readonly settings: Pick<Settings, 'spectatorTickMs' | 'spectatorDelayMs'>
}

/** The latest moment that spectators may know of, in epoch milliseconds. */
export function horizon({ settings }: Pick<FeedParts, 'settings'>): number {
  return Date.now() - settings.spectatorDelayMs
}
