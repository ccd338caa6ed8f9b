import type { ComponentChildren, VNode } from 'preact'
import { useState } from 'preact/hooks'
import { count } from '../../format.js'
import { Icon } from '../../parts/icon.js'
import { useRead } from '../use-read.js'
import { Loaded } from './page.js'

const ROWS_AT_A_TIME = 50

/** `text` wraps. An `action` column holds buttons, and its title is only read aloud. */
export type Column<Row> = readonly [
  title: string,
  cell: (row: Row) => ComponentChildren,
  kind?: 'text' | 'number' | 'action',
]

interface RowsProps<Row> {
  readonly rows: readonly Row[]
  readonly columns: readonly (Column<Row> | false)[]
  /** What stands in for no rows. */
  readonly empty: string
}

/** A table, less its blank columns. On a phone each row becomes a card, whose cells carry their titles. */
export function Rows<Row>({ rows, columns, empty }: RowsProps<Row>): VNode {
  const [limit, setLimit] = useState(ROWS_AT_A_TIME)
  if (rows.length === 0) return <p class="nothing">{empty}</p>
  const isBlank = (cell: ComponentChildren): boolean => !cell && cell !== 0
  const shown = columns
    .filter((column) => column !== false)
    .filter(([, cell]) => !rows.every((row) => isBlank(cell(row))))
  return (
    <div class="scrolls">
      <table class={shown.length > 3 ? 'rows many-columns' : 'rows'}>
        <thead>
          <tr>
            {shown.map(([title, , kind]) => (
              <th key={title} class={kind}>
                <span class={kind === 'action' ? 'unseen' : undefined}>{title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, limit).map((row, index) => (
            <tr key={index}>
              {shown.map(([title, cell, kind]) => (
                <td key={title} class={kind} data-title={title}>
                  <bdi class="cell">{cell(row)}</bdi>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > limit && (
        <button type="button" class="button more" onClick={() => setLimit(limit * 4)}>
          Show more ({count(rows.length - limit)} left)
        </button>
      )}
    </div>
  )
}

interface PagedProps<Reply> {
  /** With a query, to which the cursor is added. */
  readonly path: string
  readonly everyMs?: number
  readonly children: (page: Reply) => ComponentChildren
}

/** A list that the API gives a page at a time. */
export function Paged<Reply extends { next: string | null }>(props: PagedProps<Reply>): VNode {
  const { path, everyMs, children } = props
  const [trail, setTrail] = useState({ path, cursors: [] as string[] })
  const cursors = trail.path === path ? trail.cursors : []
  const cursor = cursors.at(-1)
  const reading = useRead<Reply>(cursor ? `${path}&cursor=${encodeURIComponent(cursor)}` : path, everyMs)
  const next = reading.data?.next
  const turn = (cursors: string[]) => () => setTrail({ path, cursors })
  return (
    <>
      <Loaded reading={reading}>{children}</Loaded>
      {(cursor || next) && (
        <div class="buttons">
          <button type="button" class="button small" disabled={!cursor} onClick={turn(cursors.slice(0, -1))}>
            <Icon name="back" />
            Previous
          </button>
          <button
            type="button"
            class="button small"
            disabled={!next}
            onClick={turn([...cursors, next ?? ''])}
          >
            Next
            <Icon name="forward" />
          </button>
        </div>
      )}
    </>
  )
}
