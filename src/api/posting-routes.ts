import { z } from 'zod'
import { entryNumberSchema, entrySchema, reasonSchema } from '../ledger/entries.js'
import type { SourceKind } from '../ledger/grant-hook.js'
import type { PostingRequests } from '../ledger/posting-requests.js'
import { receiptSchema } from '../ledger/request-record.js'
import { type Route, route } from '../protocol/route.js'
import { type Item, idSchema, itemSchema } from '../protocol/values.js'
import { unquoteKey } from './idempotency-key.js'

const MAX_ITEMS = 100

const params = z.object({ id: idSchema })
const headers = z.object({
  'idempotency-key': z
    .string('this header is required; send a new value for each new request, and the same for a retry')
    .overwrite(unquoteKey)
    .regex(/^[ -~]{1,128}$/, 'must be 1 to 128 characters of printable ASCII'),
})
const items = z.array(itemSchema).min(1).max(MAX_ITEMS)
const reason = reasonSchema.default('')

interface Change {
  readonly spend?: readonly Item[]
  readonly grant?: readonly Item[]
  readonly reason: string
}

/** The calls that change a player's books. */
export function postingRoutes({ postings }: { postings: PostingRequests }): Route[] {
  function once<Body>(
    kind: SourceKind,
    summary: string,
    body: z.ZodType<Body>,
    changeOf: (body: Body) => Change,
  ): Route {
    return route({
      method: 'POST',
      path: `/v1/players/:id/${kind}s`,
      summary,
      params,
      headers,
      body,
      reply: receiptSchema,
      logDetails({ headers, body }) {
        const { spend, grant } = changeOf(body)
        return { spend, grant, idempotencyKey: headers['idempotency-key'] }
      },
      async handle({ params, headers, body }) {
        const { spend = [], grant = [], reason } = changeOf(body)
        const items = [
          ...spend.map(({ item, amount }) => ({ item, amount: -amount, reason })),
          ...grant.map(({ item, amount }) => ({ item, amount, reason })),
        ]
        const source = { kind, id: headers['idempotency-key'] }
        return { body: await postings.post({ player: params.id, source, items }) }
      },
    })
  }
  const oneWay = z.strictObject({ items, reason })
  return [
    once('grant', 'Give items to a player, once for each key.', oneWay, ({ items, reason }) => ({
      grant: items,
      reason,
    })),
    once(
      'spend',
      'Take items from a player, all or none, once for each key.',
      oneWay,
      ({ items, reason }) => ({ spend: items, reason }),
    ),
    once(
      'exchange',
      'Take items and give others in one transaction, once for each key.',
      z.strictObject({ spend: items, grant: items, reason }),
      (change) => change,
    ),
    route({
      method: 'PUT',
      path: '/v1/players/:id/ledger/:entry/reversal',
      summary:
        'Undo an entry with an opposite one. The same reason again is harmless; another is a conflict.',
      params: params.extend({ entry: entryNumberSchema }),
      body: z.strictObject({ reason: reasonSchema.regex(/\S/, 'must say why') }),
      reply: entrySchema,
      statuses: { 201: 'Reversed', 200: 'It was reversed before, with this reason' },
      async handle({ params: { id, entry }, body: { reason } }) {
        const reversal = await postings.reverse({ player: id, entry, reason })
        return { status: reversal.created ? 201 : 200, body: reversal.entry }
      },
    }),
  ]
}
