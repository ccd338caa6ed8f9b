import { z } from 'zod'
import { reasonSchema } from '../../ledger/entries.js'
import { type Route, route } from '../../protocol/route.js'
import { actorSchema, roleSchema, staffKeySchema, staffLogPageSchema } from '../../protocol/staff.js'
import { idSchema } from '../../protocol/values.js'
import type { Shards } from '../../store/mysql/shards.js'
import { exportLog } from './export-log.js'
import { createKey, readKeys, revokeKey, STAFF_KEY } from './keys.js'
import { logFilterSchema, logQuerySchema, searchLog } from './log-rows.js'
import { staffShardOf } from './tables.js'

const nameSchema = idSchema
  .refine((name) => name === name.trim() && !/[\p{Cc}\p{Bidi_C}]/u.test(name), 'must be one line, trimmed')
  .refine((name) => !/^\.\.?$/.test(name), 'could not be put in a URL to revoke the key')
  .refine((name) => !/^lasthit/i.test(name) && !STAFF_KEY.test(name), 'must not pass for one of Lasthit’s')

export function staffRoutes({ shards }: { shards: Shards }): Route[] {
  const shard = staffShardOf(shards)
  return [
    route({
      method: 'GET',
      path: '/v1/whoami',
      summary: 'Read the name and role of the key that asks.',
      reply: actorSchema,
      handle: async ({ actor }) => ({ body: actor }),
    }),
    route({
      method: 'POST',
      path: '/v1/staff-keys',
      summary: 'Make a staff key. Only this reply shows it.',
      role: 'admin',
      body: z.strictObject({ name: nameSchema, role: roleSchema, reason: reasonSchema.optional() }),
      reply: staffKeySchema.extend({ key: z.string() }),
      statuses: { 201: 'Created' },
      logDetails: ({ body: { name, role } }) => ({ name, role }),
      handle: async ({ body, actor }) => ({ status: 201, body: await createKey(shard, body, actor.name) }),
    }),
    route({
      method: 'GET',
      path: '/v1/staff-keys',
      summary: 'List the staff keys, revoked ones too, oldest first.',
      role: 'admin',
      reply: z.object({ keys: z.array(staffKeySchema) }),
      handle: async () => ({ body: { keys: [...(await shard.use(readKeys)).values()] } }),
    }),
    route({
      method: 'DELETE',
      path: '/v1/staff-keys/:name',
      summary: 'Revoke a staff key, on every node at once. Its name is then free.',
      role: 'admin',
      params: z.object({ name: idSchema }),
      reply: staffKeySchema,
      handle: async ({ params, actor }) => ({ body: await revokeKey(shard, params.name, actor.name) }),
    }),
    route({
      method: 'GET',
      path: '/v1/staff-log',
      summary: 'Search what staff changed, and what was refused, newest first.',
      query: logQuerySchema,
      reply: staffLogPageSchema,
      handle: async ({ query }) => ({ body: await searchLog(shard, query) }),
    }),
    route({
      method: 'GET',
      path: '/v1/staff-log.csv',
      summary: 'Export the staff log, or what a search finds in it.',
      query: logFilterSchema,
      reply: 'text/csv',
      handle: async ({ query }) => ({ body: await exportLog(shard, query) }),
    }),
  ]
}
