import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { NameOf } from '../battle/scene.js'
import { count, plainNumber, words } from '../format.js'
import { Panel } from '../parts/panel.js'
import type { Cells } from './player-table.js'

const FIRST_ROWS = 12
const MAX_ROWS = 1000
const MAX_COLUMNS = 8
const MAX_CHARS = 200

/** A player's ID reads as their name. */
export function textOf(value: unknown, nameOf: NameOf): string {
  if (typeof value === 'number') return plainNumber(value)
  if (typeof value === 'boolean') return value ? 'Yes' : 'No'
  if (value === null || value === undefined) return '–'
  const text = typeof value === 'string' ? nameOf(value) : JSON.stringify(value)
  return text.length > MAX_CHARS ? `${text.slice(0, MAX_CHARS).toWellFormed()}…` : text
}

interface TableProps {
  readonly title: string
  /** Null keys are numbered. */
  readonly rows: readonly (readonly [key: string | null, cells: Cells])[]
  readonly nameOf: NameOf
}

export function Table({ title, rows, nameOf }: TableProps): VNode {
  const [showsAll, setShowsAll] = useState(false)
  const shown = rows.slice(0, showsAll ? MAX_ROWS : FIRST_ROWS)
  const columns = [...new Set(shown.flatMap(([, cells]) => Object.keys(cells)))].slice(0, MAX_COLUMNS)
  const classOf = (column: string): string => (typeof shown[0]?.[1][column] === 'number' ? 'number' : 'text')
  return (
    <Panel
      title={title}
      aside={rows.length > shown.length && `First ${count(shown.length)} of ${count(rows.length)}`}
    >
      {rows.length === 0 ? (
        <p class="nothing">Empty.</p>
      ) : (
        <div class="scrolls">
          <table>
            <thead>
              <tr>
                <th>{shown[0]?.[0] === null ? '#' : 'Key'}</th>
                {columns.map((column) => (
                  <th key={column} class={classOf(column)}>
                    {words(column)}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {shown.map(([key, cells], index) => (
                <tr key={key ?? index}>
                  <td class={key === null ? 'rank' : 'text dim'}>{key === null ? index + 1 : nameOf(key)}</td>
                  {columns.map((column) => (
                    <td key={column} class={classOf(column)}>
                      <bdi>{textOf(cells[column], nameOf)}</bdi>
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      {rows.length > FIRST_ROWS && (
        <button type="button" class="button" onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? 'Show fewer' : 'Show more'}
        </button>
      )}
    </Panel>
  )
}
