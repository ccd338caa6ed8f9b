import type { VNode } from 'preact'
import { Pill } from '../parts/page.js'
import { Rows } from '../parts/rows.js'
import type { BossChange } from '../replies.js'
import { digits } from '../wording.js'

const TONES = { added: 'good', changed: 'warn', removed: 'bad' } as const

/** Commas tell 100,000 from 10,000. */
function readable(json: string | null | undefined): string {
  return /^-?\d+$/.test(json ?? '') ? digits(json as string) : (json ?? '–')
}

export function BossChanges({ changes }: { changes: readonly BossChange[] }): VNode {
  const rows = changes.flatMap(({ fields, ...boss }) =>
    (fields.length > 0 ? fields : [null]).map((field, index) => ({ boss: index === 0 ? boss : null, field })),
  )
  return (
    <Rows
      rows={rows}
      empty="Nothing differs."
      columns={[
        ['Boss', ({ boss }) => boss?.boss, 'text'],
        ['Change', ({ boss }) => boss && <Pill tone={TONES[boss.change]}>{boss.change}</Pill>],
        ['Field', ({ field }) => field?.path, 'text'],
        ['Before', ({ field }) => <span class="dim">{readable(field?.before)}</span>, 'text'],
        ['After', ({ field }) => <b>{readable(field?.after)}</b>, 'text'],
      ]}
    />
  )
}
