import { isUtf8 } from 'node:buffer'
import { createConnection } from 'mysql2/promise'

/** A database's tables and rows as SQL, a row to a line. It names no database and leaves out triggers. */
export async function dump(url: string) {
  const connection = await createConnection(url)
  const query = async (sql, values = []) => (await connection.query({ sql, rowsAsArray: true }, values))[0]
  const lines = ['SET NAMES utf8mb4;']
  try {
    for (const table of (await query('SHOW TABLES')).flat().sort()) {
      const [[, create]] = await query('SHOW CREATE TABLE ??', [table])
      // The rest is the server's default character set, which the migration leaves to the server.
      lines.push('', `${create.replace(/ENGINE=InnoDB.*$/, 'ENGINE=InnoDB')};`)
      const rows = (await query('SELECT * FROM ??', [table])).map((row) => `(${row.map(literal).join(',')})`)
      if (rows.length > 0) lines.push(`INSERT INTO \`${table}\` VALUES`, `${rows.join(',\n')};`)
    }
  } finally {
    await connection.end()
  }
  return `${lines.join('\n')}\n`
}

function literal(value) {
  if (value === null) return 'NULL'
  if (typeof value === 'number') return `${value}`
  const bytes = Buffer.from(value)
  const readable = isUtf8(bytes) && !bytes.some((byte) => byte < 32)
  return readable ? `'${bytes.toString().replace(/['\\]/g, '\\$&')}'` : `X'${bytes.toString('hex')}'`
}
