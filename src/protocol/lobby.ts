export const PAGE_SIZE = 24
export const MAX_LIVE = 168
export const MAX_RECENT = 72
export const MAX_PAGES = Math.ceil((MAX_LIVE + MAX_RECENT) / PAGE_SIZE)

export const MAX_SEARCH_CHARS = 128
export const SEARCH_FIELDS = ['battle', 'boss', 'guild', 'event', 'player'] as const
export type SearchField = (typeof SEARCH_FIELDS)[number]

/** Which battles a lobby lists. With nothing set, all of them. */
export interface LobbyFilter {
  /** A part of a name or an ID, in any case. */
  readonly search?: string
  /** Where to search; everywhere if left out. */
  readonly by?: SearchField
  /** Only battles that are running with someone online: first those where hits land, then the fullest. */
  readonly fought?: boolean
}
