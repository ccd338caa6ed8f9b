#!/usr/bin/env node
import { readFileSync } from 'node:fs'
import { Command } from 'commander'
import { LasthitError } from '../protocol/errors.js'
import { auditCommand } from './audit.js'
import { catalogCommand } from './catalog.js'
import { compensateCommand } from './compensate.js'
import { correctCommand } from './correct.js'
import { devCommand } from './dev.js'
import { explainCommand } from './explain.js'
import { migrateCommand } from './migrate.js'
import { recoverCommand } from './recover.js'
import { replayCommand } from './replay.js'
import { reshardCommand } from './reshard.js'
import { schemaCommand } from './schema.js'
import { serveCommand } from './serve.js'
import { tokenCommand } from './token.js'

const { version, description } = JSON.parse(
  readFileSync(new URL('../../package.json', import.meta.url), 'utf8'),
)
const program = new Command('lasthit').description(description).version(version)
for (const command of [
  devCommand,
  serveCommand,
  migrateCommand,
  tokenCommand,
  compensateCommand,
  catalogCommand,
  correctCommand,
  auditCommand,
  recoverCommand,
  reshardCommand,
  explainCommand,
  replayCommand,
  schemaCommand,
])
  program.addCommand(command())

try {
  await program.parseAsync()
} catch (error) {
  // The message alone: a driver's error carries the statement that failed, which can hold a secret.
  const code = error instanceof LasthitError ? ` (${error.code})` : ''
  console.error(`Error${code}: ${(error as Error).message}`)
  process.exitCode = 1
}
// A studio's config may have opened handles of its own, which must not keep a stopped node alive.
setTimeout(() => process.stdout.write('', () => process.exit()), 100).unref()
