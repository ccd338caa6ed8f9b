import { randomBytes } from 'node:crypto'
import { existsSync } from 'node:fs'
import { readFile, rename, writeFile } from 'node:fs/promises'

const SECRET_BYTES = 32
// Secrets are written into URLs, SQL and Redis's configuration, where these characters need no escaping.
const WELL_FORMED = /^[\w-]{32,}$/

/** The secret in this file, generated on first use. */
export async function keptSecret(path: string): Promise<string> {
  if (!existsSync(path)) {
    await writeFile(`${path}.new`, `${randomBytes(SECRET_BYTES).toString('hex')}\n`, {
      mode: 0o600,
      flush: true,
    })
    await rename(`${path}.new`, path)
  }
  const secret = (await readFile(path, 'utf8')).trim()
  if (!WELL_FORMED.test(secret)) {
    throw new Error(
      `${path} must hold 32 or more letters, digits, - or _. Delete it to have a new one generated.`,
    )
  }
  return secret
}
