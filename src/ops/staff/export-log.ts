import type { z } from 'zod'
import { BOM, csvLine } from '../../features/spreadsheets/write.js'
import type { Shard } from '../../store/mysql/shard.js'
import { type logFilterSchema, searchLog } from './log-rows.js'

const PAGE_ROWS = 500
const COLUMNS = ['entry', 'at', 'actor', 'role', 'action', 'path', 'reason', 'outcome', 'code'] as const

/** The first page is read at once, so that a shard that is down gives an error and not an empty file. */
export async function exportLog(
  shard: Shard,
  filter: z.infer<typeof logFilterSchema>,
): Promise<AsyncIterable<string>> {
  let page = await searchLog(shard, { ...filter, limit: PAGE_ROWS })
  async function* lines(): AsyncIterable<string> {
    yield BOM + csvLine([...COLUMNS, 'details'])
    for (;;) {
      for (const entry of page.entries)
        yield csvLine([...COLUMNS.map((name) => entry[name]), entry.details && JSON.stringify(entry.details)])
      if (page.next === null) return
      page = await searchLog(shard, { ...filter, limit: PAGE_ROWS, cursor: page.next })
    }
  }
  return lines()
}
