import type { DeskRecord, DeskStored } from './checker/desk.js'
import type { Guarantee } from './checker/record.js'

type Forgery = [name: string, Guarantee, forge: (record: DeskRecord, stored: DeskStored) => unknown]

const indexOf = ({ ledger }: DeskStored, kind: string) => ledger.findIndex((row) => row.source_kind === kind)

/** Each falsifies one thing about the desk's work. */
export const DESK_FORGERIES: Forgery[] = [
  [
    'a correction paid twice',
    'gifts and corrections pay once',
    (_, stored) => stored.ledger.push(stored.ledger[indexOf(stored, 'correction')]),
  ],
  [
    'a gift never paid',
    'gifts and corrections pay once',
    (_, stored) => stored.ledger.splice(indexOf(stored, 'compensation'), 1),
  ],
  [
    'an inventory with one too many',
    'the books balance',
    (record) => record.inventories[record.erased][0].amount++,
  ],
  [
    'an erasure that is not in the log',
    'staff are accountable',
    (_, stored) => {
      stored.staffLog = stored.staffLog.filter(({ path }) => !path.endsWith('/erasure'))
    },
  ],
  [
    'a revoked key that one node accepts',
    'staff are accountable',
    (record) => record.afterRevoking.push(200),
  ],
  ['a stored key', 'staff are accountable', ({ staff }, { holders }) => holders[staff.key].push('a table')],
  [
    'the erasure of the wrong player',
    'an erased name is gone',
    (record) => {
      record.erased = record.spent.player
    },
  ],
  [
    'a log that was kept',
    'an erased name is gone',
    ({ raids }, { segments }) => segments.push({ battle_id: raids[0].id }),
  ],
]
