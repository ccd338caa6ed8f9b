import type { Migration } from 'kysely'
import { tables } from './001-tables.js'
import { outages } from './002-outages.js'
import { outcomeParts } from './003-outcome-parts.js'
import { jobs } from './004-jobs.js'
import { dropQueues } from './005-drop-queues.js'
import { holds } from './006-holds.js'
import { finding } from './007-finding.js'
import { recovery } from './008-recovery.js'
import { lobby } from './010-lobby.js'
import { events } from './011-events.js'
import { eventLosses } from './012-event-losses.js'
import { staff } from './013-staff.js'
import { corrections } from './014-corrections.js'
import { erasure } from './015-erasure.js'
import { fullDisk } from './016-full-disk.js'
import { scheduled } from './017-scheduled.js'
import { pulseFirst } from './018-pulse-first.js'

export const MIGRATION_TABLE = 'lasthit_migrations'

/**
 * In the order of their names. MySQL can't roll DDL back, so each must be safe to run again after a crash. One
 * that has been released never changes.
 */
export const MIGRATIONS: Readonly<Record<string, Migration>> = {
  '001-tables': tables,
  '002-outages': outages,
  '003-outcome-parts': outcomeParts,
  '004-jobs': jobs,
  '005-drop-queues': dropQueues,
  '006-holds': holds,
  '007-finding': finding,
  '008-recovery': recovery,
  '010-lobby': lobby,
  '011-events': events,
  '012-event-losses': eventLosses,
  '013-staff': staff,
  '014-corrections': corrections,
  '015-erasure': erasure,
  '016-full-disk': fullDisk,
  '017-scheduled': scheduled,
  '018-pulse-first': pulseFirst,
}
