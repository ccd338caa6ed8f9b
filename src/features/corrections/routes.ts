import { z } from 'zod'
import { LasthitError } from '../../protocol/errors.js'
import { type Route, route } from '../../protocol/route.js'
import { takingTurns } from '../../runtime/turns.js'
import type { JobQueue } from '../../store/jobs/job-queue.js'
import { FLEET } from '../../store/mysql/shard-map.js'
import { revisionSchema } from '../catalog/schemas.js'
import { listSkipped } from './battle-rows.js'
import {
  CORRECTION_JOB,
  type Correction,
  type CorrectionParts,
  listCorrections,
  startCorrection,
} from './correction.js'
import { differencesCsv, effectOf } from './effect.js'
import { previewCorrection } from './preview.js'
import { readDifferences, statusOf } from './report.js'
import {
  correctionListSchema,
  correctionPreviewSchema,
  correctionReportSchema,
  correctionRequestSchema,
  correctionSchema,
  previewQuerySchema,
} from './schemas.js'

/** Well within a load balancer's patience. */
const PREVIEW_MS = 20_000
const CORRECTIONS_SHOWN = 20

export function correctionRoutes(parts: CorrectionParts & { queue: JobQueue }): Route[] {
  const { shards, queue } = parts
  const inTurn = takingTurns('previews of corrections', { atOnce: 1, waiting: 2 })
  const ofRevision = z.object({ revision: revisionSchema.describe('The wrong one.') })
  const params = ofRevision.extend({ number: revisionSchema.describe('As the preview gave it.') })
  const find = async (which: z.infer<typeof params>): Promise<Correction> => {
    const [found] = await listCorrections(shards, which)
    if (found) return found
    throw new LasthitError('run_not_found', `Revision ${which.revision} has no correction ${which.number}.`)
  }
  return [
    route({
      method: 'GET',
      path: '/v1/catalog/revisions/:revision/correction-preview',
      summary: 'Say what each player would gain or lose if this revision’s battles had paid as another’s.',
      params: ofRevision,
      query: previewQuerySchema,
      reply: correctionPreviewSchema,
      async handle({ params, query }) {
        const request = { ...params, ...query, withinMs: PREVIEW_MS }
        return { body: (await inTurn(() => previewCorrection(parts, request))).preview }
      },
    }),
    route({
      method: 'GET',
      path: '/v1/catalog/revisions/:revision/correction-preview.csv',
      summary: 'Export every difference of that preview, however long it takes.',
      params: ofRevision,
      query: previewQuerySchema,
      reply: 'text/csv',
      async handle({ params, query }) {
        const { all } = await inTurn(() => previewCorrection(parts, { ...params, ...query }))
        return { body: differencesCsv(all) }
      },
    }),
    route({
      method: 'PUT',
      path: '/v1/catalog/revisions/:revision/corrections/:number',
      summary: 'Pay and take the differences, also of battles that end later. A repeat is harmless.',
      params,
      body: correctionRequestSchema,
      reply: correctionSchema,
      statuses: { 202: 'Stored, and nodes will do it', 200: 'It was started before' },
      logDetails: ({ body: { right } }) => ({ right }),
      async handle({ params, body, actor }) {
        const { created, correction } = await startCorrection(shards, {
          ...params,
          ...body,
          startedBy: actor.name,
        })
        queue.wake(shards.of(FLEET), [CORRECTION_JOB])
        return { status: created ? 202 : 200, body: await statusOf(shards, correction) }
      },
    }),
    route({
      method: 'GET',
      path: '/v1/catalog/revisions/:revision/corrections/:number',
      summary: 'Read how far a correction has come, what it has moved, and its shortfalls.',
      params,
      reply: correctionReportSchema,
      async handle({ params }) {
        const correction = await find(params)
        // First, so that one that reads as done has all its differences.
        const status = await statusOf(shards, correction)
        const effect = effectOf(
          await readDifferences(shards, correction),
          await listSkipped(shards, correction),
        )
        return { body: { ...status, ...effect } }
      },
    }),
    route({
      method: 'GET',
      path: '/v1/catalog/revisions/:revision/corrections/:number/differences.csv',
      summary: 'Export every difference and shortfall of a correction.',
      params,
      reply: 'text/csv',
      handle: async ({ params }) => ({
        body: differencesCsv(await readDifferences(shards, await find(params))),
      }),
    }),
    route({
      method: 'GET',
      path: '/v1/corrections',
      summary: 'List corrections, with their progress.',
      reply: correctionListSchema,
      async handle() {
        const corrections = []
        for (const correction of await listCorrections(shards, { limit: CORRECTIONS_SHOWN }))
          corrections.push(await statusOf(shards, correction))
        return { body: { corrections } }
      },
    }),
  ]
}
