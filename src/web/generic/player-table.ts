import type { RosterEntry } from '../../client/index.js'
import { isRecord } from '../battle/views.js'

const SCORE_WORDS = /contribution|score|points|damage|dealt|total/i
export const PLAYER_COLUMNS = ['id', 'player', 'name']

export type Cells = Record<string, unknown>

/** A list in a view that has a row and a score for each player. */
export interface PlayerTable {
  readonly field: string
  readonly score: string
  /** The highest score first. */
  readonly rows: readonly { readonly player: RosterEntry; readonly score: number; readonly cells: Cells }[]
}

export function rowsOf(list: object): [key: string, cells: Cells][] {
  return Object.entries(list).map(([key, row]) => [key, isRecord(row) ? row : { value: row }])
}

/** The first such list. It shows only what the view does, so a mode's secrets stay its own. */
export function playerTableIn(view: unknown, roster: readonly RosterEntry[]): PlayerTable | null {
  const byId = new Map<unknown, RosterEntry>(roster.map((player) => [player.id, player]))
  for (const [field, list] of Object.entries(isRecord(view) ? view : {})) {
    if (typeof list !== 'object' || list === null) continue
    const entries = rowsOf(list)
    const score = scoreColumnOf(entries.map(([, cells]) => cells))
    if (!score) continue
    // Each name is used once, so that two players who share one get a row each.
    const byName = new Map<unknown, RosterEntry[]>()
    for (const player of roster) byName.set(player.name, [...(byName.get(player.name) ?? []), player])
    const rows = entries.flatMap(([key, cells]) => {
      const id = cells.id ?? cells.player ?? (Array.isArray(list) ? null : key)
      const player = byId.get(id) ?? byName.get(cells.name)?.shift()
      return player ? { player, score: cells[score] as number, cells } : []
    })
    const isOneEach = new Set(rows.map(({ player }) => player)).size === entries.length
    if (isOneEach) return { field, score, rows: rows.sort((a, b) => b.score - a.score) }
  }
  return null
}

function scoreColumnOf(rows: readonly Cells[]): string | undefined {
  const numeric = Object.keys(rows[0] ?? {}).filter((column) =>
    rows.every((cells) => typeof cells[column] === 'number'),
  )
  return numeric.length === 1 ? numeric[0] : numeric.find((column) => SCORE_WORDS.test(column))
}
