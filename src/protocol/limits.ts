// Limits that every client and node agree on. Those that an operator may tune are in settings.ts.

export const MAX_ID_BYTES = 128
export const MAX_IN_FLIGHT = 32
export const MAX_FRAME_BYTES = 8 * 1024
export const MAX_ACT_BYTES = 1024
export const MAX_JSON_DEPTH = 16
export const MAX_PLAYERS = 1000
export const MAX_COST_ITEMS = 16
export const MAX_DURATION_MS = 7 * 24 * 60 * 60 * 1000
/** For a battle whose request gives no `tickMs`. */
export const TICK_MS = 50
export const MIN_TICK_MS = 20
export const MAX_TICK_MS = 1000

/** A node sends something at least this often, so a client may take a longer silence for a dead link. */
export const HEARTBEAT_MS = 5000
