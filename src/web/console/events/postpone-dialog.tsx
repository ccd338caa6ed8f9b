import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { path } from '../api.js'
import { ChangeDialog, Effect } from '../parts/change-dialog.js'
import { Field } from '../parts/field.js'
import type { EventView } from '../replies.js'
import { localTime } from '../wording.js'

const HOUR_MS = 3_600_000
const MAX_HOURS = 366 * 24

export function PostponeDialog({ event }: { event: EventView }): VNode {
  const { id, revision, reviewMs, rewards, league } = event
  const [hours, setHours] = useState(0)
  const isFilled = hours > 0 && hours <= MAX_HOURS
  const closesAt = new Date(Date.parse(event.closesAt) + (isFilled ? hours * HOUR_MS : 0)).toISOString()
  return (
    <ChangeDialog
      title={`Extend ${id}`}
      verb="Extend"
      isReady={isFilled}
      change={() => ({
        method: 'PUT',
        path: path`events/${id}`,
        body: { revision, closesAt, reviewMs, rewards, league },
        said: `${id} now closes at ${localTime(closesAt)}.`,
      })}
    >
      <Field
        label="Hours"
        type="number"
        min={1}
        max={MAX_HOURS}
        required
        onInput={(event) => setHours(event.currentTarget.valueAsNumber)}
      />
      {isFilled && (
        <Effect>
          <li>
            It closes at <b>{localTime(closesAt)}</b>, and not at {localTime(event.closesAt)}.
          </li>
          <li>Battles that end before then count toward its ranks.</li>
        </Effect>
      )}
    </ChangeDialog>
  )
}
