import { z } from 'zod'
import { battleSchema, describeBattle } from '../battle/describe.js'
import { type Order, orderSchema } from '../engine/log-format.js'
import { giveOrder, openPatiently } from '../ops/orders/give-order.js'
import { maintenanceReportSchema, orderAll } from '../ops/orders/maintenance.js'
import { describeMaintenance } from '../ops/orders/maintenance-state.js'
import { voidBattle } from '../ops/orders/void.js'
import { maintenanceMessageSchema, maintenanceSchema } from '../protocol/maintenance.js'
import { type Route, route } from '../protocol/route.js'
import { idSchema } from '../protocol/values.js'
import { unquoteKey } from './idempotency-key.js'
import type { Services } from './services.js'

const [ending, pausing, extending, kicking] = orderSchema.options
const reasonSchema = ending.omit({ kind: true })
const pauseSchema = pausing.omit({ kind: true, message: true })
const params = z.object({ id: idSchema })

export function operatorRoutes(services: Services): Route[] {
  const { shards, battles } = services

  const orderRoute = (kind: Order['kind'], body: z.ZodType<{ reason: string }>, summary: string): Route =>
    route({
      method: 'POST',
      path: `/v1/battles/:id/${kind}`,
      summary,
      params,
      headers: z.object({
        'idempotency-key': z
          .string()
          .overwrite(unquoteKey)
          .pipe(idSchema)
          .optional()
          .describe('Makes a retry count once.'),
      }),
      body,
      reply: battleSchema.extend({ pausedFor: z.array(z.enum(['operator', 'maintenance'])) }),
      logDetails: ({ headers, body: { reason: _, ...details } }) => ({
        ...details,
        idempotencyKey: headers['idempotency-key'],
      }),
      async handle({ params: { id }, headers, body }) {
        const arrivedAt = performance.now()
        const battle = await openPatiently(services, id)
        await giveOrder(services, battle, orderSchema.parse({ kind, ...body }), {
          key: headers['idempotency-key'],
          arrivedAt,
        })
        const pausedFor = await battle.read(() => [...battle.fold.state.pausedFor])
        return { body: { ...(await describeBattle(shards, battles, id)), pausedFor } }
      },
    })

  return [
    orderRoute('cancel', reasonSchema, 'End a battle with no winner and no grants.'),
    orderRoute('extend', extending.omit({ kind: true }), 'Put a battle’s deadline off.'),
    orderRoute('pause', pauseSchema, 'Stop a battle’s clock, and refuse its actions.'),
    orderRoute('resume', pauseSchema, 'Lift a battle’s pause.'),
    orderRoute('kick', kicking.omit({ kind: true }), 'Remove a player from a battle for good.'),
    route({
      method: 'POST',
      path: '/v1/battles/:id/void',
      summary: 'End a parked battle with no winner and no grants, without running its rules.',
      params,
      body: reasonSchema,
      reply: battleSchema,
      async handle({ params: { id }, body }) {
        await voidBattle(services, id, body.reason)
        return { body: await describeBattle(shards, battles, id) }
      },
    }),
    route({
      method: 'GET',
      path: '/v1/maintenance',
      summary: 'Read whether maintenance is on, since when, and what players are told.',
      reply: maintenanceSchema,
      handle: async () => ({ body: await describeMaintenance(shards) }),
    }),
    route({
      method: 'POST',
      path: '/v1/maintenance/pause',
      summary: 'Pause every battle for maintenance, and those that are created until the resume.',
      body: reasonSchema.extend({
        message: maintenanceMessageSchema.optional(),
        startsBefore: z.iso
          .datetime({ offset: true })
          .optional()
          .describe('Battles scheduled for this time or later are left alone, and so keep their start.'),
      }),
      reply: maintenanceReportSchema,
      logDetails: ({ body: { message, startsBefore } }) => ({ message, startsBefore }),
      handle: async ({ body }) => ({ body: await orderAll(services, { kind: 'pause', ...body }) }),
    }),
    route({
      method: 'POST',
      path: '/v1/maintenance/resume',
      summary: 'Lift every battle’s maintenance pause, and no other pause.',
      body: reasonSchema,
      reply: maintenanceReportSchema,
      handle: async ({ body }) => ({ body: await orderAll(services, { kind: 'resume', ...body }) }),
    }),
  ]
}
