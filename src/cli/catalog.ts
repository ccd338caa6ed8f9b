import { basename, resolve } from 'node:path'
import { Argument, Command, InvalidArgumentError } from 'commander'
import { RuleBook } from '../engine/rule-book.js'
import { type Catalog, checkCatalog } from '../features/catalog/check.js'
import { readFolder } from '../features/catalog/folder.js'
import { describeRevision, mayFollow, Revisions } from '../features/catalog/revisions.js'
import { pull, readBase, readWorkingCopy, writeBase } from '../features/catalog/working-copy.js'
import { describeFault } from '../features/spreadsheets/fault.js'
import { withShards } from '../offline.js'
import { LasthitError } from '../protocol/errors.js'
import { authorOption } from './author.js'
import { type ConfigFlag, configOption, loadConfig } from './config.js'
import { type EncodingFlag, encodingOption } from './encoding.js'
import { withStaffEntry } from './staff-entry.js'

const HISTORY_SHOWN = 10

type Flags = ConfigFlag & EncodingFlag

export function catalogCommand(): Command {
  const catalog = new Command('catalog').description('check and publish bosses and reward tables')
  const add = (name: string, description: string): Command =>
    catalog
      .command(name)
      .description(description)
      .addArgument(
        new Argument('[folder]', 'with bosses, phases and rewards as .csv, .tsv, .xlsx or .json').default(
          'catalog',
        ),
      )
      .addOption(encodingOption())
      .addOption(configOption())

  add('check', 'report every fault; needs no store')
    .option('--json', 'print the config that each boss comes to')
    .action(check)
  add('publish', 'check, then store a new revision, unless someone else has published meanwhile')
    .option(
      '--from <revision>',
      'the revision that these files started from (default: in revision.txt)',
      parseRevision,
    )
    .addOption(authorOption('who publishes'))
    .option('--reason <text>', 'for the staff log; required')
    .action(publish)
  add('pull', 'write the published files into the folder')
    .option('--revision <revision>', 'an older one, to look at or to publish again', parseRevision)
    .option('--force', 'even over changes that are not published')
    .action(async (dir: string, flags: Flags & { revision?: number; force?: true }) => {
      const latest = await withRevisions(flags, (revisions) => pull(revisions, dir, flags))
      const { revision = latest.revision } = flags
      console.log(`${dir} holds revision ${revision}.`)
      if (revision !== latest.revision)
        console.log(`Publishing it would replace ${describeRevision(latest)}.`)
    })
  add('status', 'list the latest revisions, and say where the folder stands').action(status)
  return catalog
}

function parseRevision(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.')
  return Number(text)
}

async function withRevisions<T>(flags: Flags, work: (revisions: Revisions) => Promise<T>): Promise<T> {
  return withShards(await loadConfig(flags), (shards) => work(new Revisions(shards)))
}

async function readChecked(dir: string, flags: Flags): Promise<Catalog> {
  const rules = new RuleBook((await loadConfig(flags)).rules)
  const { catalog, faults, notes } = await checkCatalog(await readWorkingCopy(dir, flags.encoding), rules)
  for (const note of notes) console.error(`Note: ${describeFault(note)}`)
  if (catalog) return catalog
  const count = faults.length === 1 ? '1 fault' : `${faults.length} faults`
  throw new LasthitError('bad_catalog', [`${dir} has ${count}.`, ...faults.map(describeFault)].join('\n'))
}

async function check(dir: string, flags: Flags & { json?: true }): Promise<void> {
  const { bosses } = await readChecked(dir, flags)
  console.log(flags.json ? JSON.stringify(bosses, null, 2) : `No faults. Bosses: ${bosses.length}.`)
}

async function publish(
  dir: string,
  flags: Flags & { from?: number; by: string; reason?: string },
): Promise<void> {
  const catalog = await readChecked(dir, flags)
  const base = flags.from === undefined ? await readBase(dir) : { revision: flags.from }
  const { by, reason } = flags
  const details = { from: base?.revision ?? null, digest: catalog.digest }
  const entry = { by, reason, action: 'lasthit catalog publish', path: basename(resolve(dir)), details }
  const { revision, stored } = await withShards(await loadConfig(flags), (shards) =>
    withStaffEntry(shards, entry, () => new Revisions(shards).publish(catalog, base, by)),
  )
  console.log(
    stored
      ? `Published revision ${revision}. Bosses: ${catalog.bosses.length}.`
      : `Revision ${revision} has these files already.`,
  )
  await writeBase(dir, { revision, digest: catalog.digest }).catch((error) => {
    console.error(
      `Note: the folder can't record that (${error.code}). Publish it next with --from ${revision}.`,
    )
  })
}

async function status(dir: string, flags: Flags): Promise<void> {
  const history = await withRevisions(flags, (revisions) => revisions.history(HISTORY_SHOWN))
  const [latest] = history
  console.log(history.map(describeRevision).join('\n') || 'No catalog is published yet.')
  const [{ digest }, base] = await Promise.all([readFolder(dir, flags.encoding), readBase(dir)])
  if (digest === latest?.digest) console.log(`${dir} is the same as revision ${latest.revision}.`)
  else if (mayFollow(base, latest))
    console.log(`${dir} has changes, and nobody has published since it started.`)
  else if (!base)
    console.log(`${dir} does not say which revision it started from, so a publish would be refused.`)
  else {
    const edits =
      digest === base.digest ? 'has no changes: pull to catch up' : 'has changes: a publish would be refused'
    console.log(`${dir} started from revision ${base.revision}, is behind, and ${edits}.`)
  }
}
