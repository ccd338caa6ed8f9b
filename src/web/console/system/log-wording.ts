import type { StaffEntry } from '../../../protocol/staff.js'
import { duration, words } from '../../format.js'

/** By the route. `$1` and `$2` are the IDs in its path. */
const ACTIONS: Readonly<Record<string, string>> = {
  'POST /v1/players/:id/grants': 'Grant to $1',
  'POST /v1/players/:id/spends': 'Take from $1',
  'PUT /v1/players/:id/ledger/:entry/reversal': 'Reverse entry $2 of $1',
  'POST /v1/players/:id/erasure': 'Erase $1',
  'PUT /v1/battles/:id': 'Create the battle $1',
  'POST /v1/battles/:id/pause': 'Pause $1',
  'POST /v1/battles/:id/resume': 'Resume $1',
  'POST /v1/battles/:id/extend': 'Extend $1',
  'POST /v1/battles/:id/cancel': 'Cancel $1',
  'POST /v1/battles/:id/kick': 'Kick from $1',
  'POST /v1/battles/:id/void': 'Void $1',
  'PUT /v1/events/:event': 'Define the event $1',
  'POST /v1/events/:event/disqualify': 'Disqualify in $1',
  'POST /v1/events/:event/restore': 'Restore in $1',
  'POST /v1/catalog/revisions': 'Publish the catalog',
  'PUT /v1/catalog/revisions/:revision/corrections/:number': 'Correct revision $1',
  'POST /v1/compensations/:batch/runs': 'Pay the compensation $1',
  'POST /v1/maintenance/pause': 'Begin maintenance',
  'POST /v1/maintenance/resume': 'End maintenance',
  'POST /v1/staff-keys': 'Make a key',
  'DELETE /v1/staff-keys/:name': 'Revoke the key $1',
}

/** A command, or any other route, is given as it was called. */
export function describeAction({ action, path }: StaffEntry): string {
  const [method, route = ''] = action.split(' ')
  const sentence = ACTIONS[action]
  if (!sentence) return `${method === 'lasthit' ? action : method} ${path}`
  return path.replace(new RegExp(`^${route.replace(/:\w+/g, '(.*)')}$`, 's'), sentence)
}

export function describeDetails({ details }: StaffEntry): string {
  return Object.entries(details ?? {})
    .map(([name, value]) =>
      name === 'byMs' ? `By: ${duration(Number(value))}` : `${words(name)}: ${describe(value)}`,
    )
    .join('. ')
}

function describe(value: unknown): string {
  if (Array.isArray(value)) return value.map(describe).join(', ')
  if (typeof value === 'number') return value.toLocaleString('en')
  if (typeof value !== 'object' || value === null) return String(value)
  return 'item' in value && 'amount' in value
    ? `${describe(value.amount)} ${value.item}`
    : JSON.stringify(value)
}
