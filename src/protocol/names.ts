/** The names of players by their IDs, from any view that lists them as `players` does in the built-in modes. */
export function namesIn(view: unknown): Map<string, string> {
  const players = (view as { players?: unknown } | null)?.players
  const named = (Array.isArray(players) ? players : []).filter(
    (player) => typeof player?.id === 'string' && typeof player.name === 'string',
  )
  return new Map(named.map(({ id, name }) => [id, name]))
}
