import { z } from 'zod'
import { readBacklogs, readSample } from '../../store/jobs/backlog.js'
import type { JobKind } from '../../store/jobs/job.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import type { Db } from '../../store/mysql/tables.js'
import { UnreachableShards, unreachableSchema } from '../unreachable-shards.js'

const jobSchema = z.object({
  owner: z.string().describe('The battle or player that the job is for.'),
  key: z.string(),
  attempts: z.int(),
})

const kindSchema = z.object({
  kind: z.string(),
  waiting: z.int().describe('Jobs that are due and not done.'),
  failing: z.int().describe('Those of them that have failed.'),
  oldest: jobSchema.extend({ waitedMs: z.int() }).nullable(),
  lastError: jobSchema.extend({ message: z.string(), at: z.iso.datetime() }).nullable(),
})
type KindReport = z.infer<typeof kindSchema>

export const backlogSchema = z.object({
  kinds: z.array(kindSchema),
  unavailableShards: unreachableSchema.describe('Shards whose jobs are not counted.'),
})

/** The backlog of all shards together, by kind. */
export async function reportBacklog(
  shards: Shards,
  kinds: readonly JobKind[],
): Promise<z.infer<typeof backlogSchema>> {
  const unreachable = new UnreachableShards()
  const read = (shard: Shard): Promise<KindReport[] | undefined> =>
    unreachable.around(shard, () => shard.use((db) => readKinds(db, kinds)))
  const all = (await Promise.all(shards.all.map(read))).flatMap((reports) => reports ?? [])
  return {
    kinds: kinds.map(({ name }) => {
      const none = { kind: name, waiting: 0, failing: 0, oldest: null, lastError: null }
      return all.filter(({ kind }) => kind === name).reduce(merge, none)
    }),
    unavailableShards: unreachable.list,
  }
}

async function readKinds(db: Db, kinds: readonly JobKind[]): Promise<KindReport[]> {
  const reports: KindReport[] = []
  for (const { kind: name, waiting, failing, oldestMs, failedAt } of await readBacklogs(db, kinds)) {
    const kind = kinds.find((one) => one.name === name) as JobKind
    const oldest = waiting > 0 ? await readSample(db, kind, 'oldest') : undefined
    const failed = failing > 0 ? await readSample(db, kind, 'failed last') : undefined
    reports.push({
      kind: name,
      waiting,
      failing,
      oldest: oldest ? { ...jobSchema.parse(oldest), waitedMs: oldestMs } : null,
      lastError: failed?.error
        ? { ...jobSchema.parse(failed), message: failed.error, at: new Date(failedAt).toISOString() }
        : null,
    })
  }
  return reports
}

function merge(a: KindReport, b: KindReport): KindReport {
  return {
    kind: a.kind,
    waiting: a.waiting + b.waiting,
    failing: a.failing + b.failing,
    oldest: (b.oldest?.waitedMs ?? -1) > (a.oldest?.waitedMs ?? -1) ? b.oldest : a.oldest,
    lastError: (b.lastError?.at ?? '') > (a.lastError?.at ?? '') ? b.lastError : a.lastError,
  }
}
