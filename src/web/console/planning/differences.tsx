import type { VNode } from 'preact'
import { count } from '../../format.js'
import { Amount, Link } from '../parts/page.js'
import { Rows } from '../parts/rows.js'
import type { CorrectionEffect } from '../replies.js'
import { digits } from '../wording.js'

/** What a correction would move, or has moved. */
export function Differences({ totals, differences, skipped }: CorrectionEffect): VNode {
  return (
    <>
      <h3>In all</h3>
      <Rows
        rows={totals}
        empty="No player has a difference."
        columns={[
          ['Item', ({ item }) => item, 'text'],
          ['Underpaid', ({ pay }) => digits(pay), 'number'],
          ['Overpaid', ({ take }) => digits(take), 'number'],
          ['Shortfall', ({ shortfall }) => digits(shortfall), 'number'],
        ]}
      />
      {differences.length > 0 && (
        <>
          <h3>
            By player <small class="dim">A shortfall has been spent, so it is listed and not taken.</small>
          </h3>
          <Rows
            rows={differences}
            empty=""
            columns={[
              ['Player', ({ player }) => <Link to="players" id={player} />, 'text'],
              ['Item', ({ item }) => item, 'text'],
              ['Difference', ({ due }) => <Amount value={due} />, 'number'],
              ['Shortfall', ({ shortfall }) => (shortfall > 0 ? count(shortfall) : '–'), 'number'],
            ]}
          />
        </>
      )}
      {skipped.length > 0 && (
        <>
          <h3>Battles that can’t be corrected</h3>
          <Rows
            rows={skipped}
            empty=""
            columns={[
              ['Battle', ({ battle }) => <Link to="battles" id={battle} />, 'text'],
              ['Why', ({ why }) => why, 'text'],
            ]}
          />
        </>
      )}
    </>
  )
}
