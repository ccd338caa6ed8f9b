export const ERASURE_JOBS = {
  /** Marks a player's battles on every shard, until none is left that stores the name. */
  player: 'erase-player',
  /** Cleans one marked battle, once it has ended. */
  battle: 'erase-battle',
} as const
