import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { words } from '../../format.js'
import { path } from '../api.js'
import { ChangeDialog, Effect } from '../parts/change-dialog.js'
import { Choice, Field } from '../parts/field.js'
import type { Disqualification } from '../replies.js'

export type Subject = Pick<Disqualification, 'kind' | 'id'>

const EFFECTS: Readonly<Record<Subject['kind'], string>> = {
  player: 'The player loses their rank and its reward, and those below move up.',
  guild: 'The guild loses its rank and its reward, and those below move up.',
  battle: 'The battle’s results no longer count toward any rank.',
}
const KINDS = Object.keys(EFFECTS).map((kind) => [kind, words(kind)] as const)

interface RulingProps {
  readonly event: string
  readonly action: 'disqualify' | 'restore'
  /** Asked for if left out. */
  readonly subject?: Subject
}

export function RulingDialog({ event, action, subject }: RulingProps): VNode {
  const [kind, setKind] = useState(subject?.kind ?? 'player')
  const verb = words(action)
  return (
    <ChangeDialog
      title={subject ? `${verb} ${subject.id} in ${event}` : `${verb} in ${event}`}
      verb={verb}
      change={(reason, { id = subject?.id }) => ({
        method: 'POST',
        path: path`events/${event}/${action}`,
        body: { [kind]: id, reason },
        said: `${action === 'restore' ? 'Restored' : 'Disqualified'} ${id}.`,
      })}
    >
      {!subject && (
        <div class="fields">
          <Choice label="Kind" name="kind" options={KINDS} onChoose={(one) => setKind(one as typeof kind)} />
          <Field label="ID" name="id" required />
        </div>
      )}
      <Effect>
        {action === 'restore' ? (
          <li>The {kind} counts in the event’s ranks again.</li>
        ) : (
          <>
            <li>{EFFECTS[kind]}</li>
            <li>What battles have paid stays. This can be lifted until the event begins to pay.</li>
          </>
        )}
      </Effect>
    </ChangeDialog>
  )
}
