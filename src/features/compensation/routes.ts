import { z } from 'zod'
import { type Route, route } from '../../protocol/route.js'
import { idSchema } from '../../protocol/values.js'
import type { InTurn } from '../../runtime/turns.js'
import type { JobQueue } from '../../store/jobs/job-queue.js'
import type { Shards } from '../../store/mysql/shards.js'
import { digestSchema } from '../spreadsheets/upload-schemas.js'
import { checkPreviewed, faultyUpload, listFaults, sourceOf } from '../spreadsheets/uploads.js'
import { type Review, reviewGifts } from './review.js'
import { GIFT_JOB, GiftRuns } from './runs.js'
import {
  giftPaymentSchema,
  giftPreviewSchema,
  giftRunListSchema,
  giftRunSchema,
  giftUploadSchema,
} from './schemas.js'

export function compensationRoutes(
  { shards, queue }: { shards: Shards; queue: JobQueue },
  inTurn: InTurn,
): Route[] {
  const params = z.object({ batch: idSchema.describe('The same name pays nobody twice.') })
  const runs = new GiftRuns(shards)
  const review = (batch: string, body: z.infer<typeof giftUploadSchema>): Promise<Review> =>
    inTurn(() => reviewGifts(shards, batch, sourceOf(body.file, body.encoding), body.ledgerReason))
  return [
    route({
      method: 'POST',
      path: '/v1/compensations/:batch/preview',
      summary: 'Check a file of gifts, and say what it would pay.',
      readOnly: true,
      params,
      body: giftUploadSchema,
      reply: giftPreviewSchema,
      async handle({ params: { batch }, body }) {
        const { preview } = await review(batch, body)
        return { body: { ...preview, ...listFaults(preview.faults) } }
      },
    }),
    route({
      method: 'POST',
      path: '/v1/compensations/:batch/runs',
      summary: 'Pay the file that was previewed. A repeat pays nobody twice.',
      params,
      body: giftPaymentSchema,
      reply: giftRunSchema,
      statuses: { 202: 'Stored, and nodes will pay it', 200: 'It is being paid, or is paid' },
      logDetails: ({ body: { digest } }) => ({ digest }),
      async handle({ params: { batch }, body, actor }) {
        const wasPaid = await runs.isPaid(body.digest)
        const reviewed = await review(batch, body)
        const { digest, faults } = reviewed.preview
        if (digest === null) throw faultyUpload('bad_file', faults)
        checkPreviewed(digest, body.digest)
        const started = await runs.start(batch, digest, reviewed, { by: actor.name, wasPaid })
        queue.wake(runs.shard, [GIFT_JOB])
        return { status: started ? 202 : 200, body: await runs.read(batch, digest) }
      },
    }),
    route({
      method: 'GET',
      path: '/v1/compensations/:batch/runs/:digest',
      summary: 'Read how far the payment of an upload has come.',
      params: params.extend({ digest: digestSchema }),
      reply: giftRunSchema,
      handle: async ({ params: { batch, digest } }) => ({ body: await runs.read(batch, digest) }),
    }),
    route({
      method: 'GET',
      path: '/v1/compensations',
      summary: 'List the uploads that were paid, or are being paid.',
      reply: giftRunListSchema,
      handle: async () => ({ body: { runs: await runs.list() } }),
    }),
  ]
}
