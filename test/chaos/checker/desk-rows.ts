import { createConnection } from 'mysql2/promise'
import type { Row } from './stored.js'

export interface DeskRows {
  staffLog: Row[]
  /** The tables in which each name, and the key, can be found. */
  holders: Record<string, string[]>
}

/** Searches every column of every table, so that one which is added later is searched too. */
export async function readDeskRows(
  urls: readonly string[],
  { names, staff }: { names: Record<string, string>; staff?: { key: string } },
): Promise<DeskRows> {
  const texts = [...Object.values(names), ...(staff ? [staff.key] : [])]
  const found: DeskRows = { staffLog: [], holders: Object.fromEntries(texts.map((text) => [text, []])) }
  for (const url of urls) {
    const connection = await createConnection(url)
    const select = async (query: string, values?: unknown[]) =>
      (await connection.query(query, values))[0] as Row[]
    for (const row of await select('SELECT * FROM lasthit_staff_log')) {
      for (const column in row) if (Buffer.isBuffer(row[column])) row[column] = row[column].toString()
      found.staffLog.push(row)
    }
    for (const table of (await select('SHOW TABLES')).flatMap(Object.values)) {
      const columns = await select('SHOW COLUMNS FROM ??', [table])
      const whole = `CONCAT_WS(' ', ${columns.map(({ Field }) => `CAST(\`${Field}\` AS BINARY)`)})`
      const searches = texts.map((_, at) => `MAX(INSTR(${whole}, ?)) AS found${at}`)
      const [places] = await select(`SELECT ${searches} FROM ??`, [...texts, table])
      for (const [at, text] of texts.entries()) if (places[`found${at}`] > 0) found.holders[text].push(table)
    }
    await connection.end()
  }
  return found
}
