import { randomInt } from 'node:crypto'
import { isDuplicate } from '../../store/mysql/errors.js'
import type { Db } from '../../store/mysql/tables.js'

/** Over a page, so it can't go into room that is left in one. */
const BODY = ' '.repeat(32 * 1024)

/** Throws if the log can't grow. It stores nothing: the second row fails as a duplicate, which takes the first back. */
export async function checkSpace(db: Db): Promise<void> {
  // No battle's ID is empty, and nodes that check at once do not meet on one key.
  const key = { battle_id: '', position: randomInt(2 ** 31) }
  await db
    .insertInto('lasthit_segments')
    .values([BODY, ''].map((body) => ({ ...key, body })))
    .execute()
    .catch((error) => {
      if (!isDuplicate(error)) throw error
    })
}
