import { z } from 'zod'
import { clientMessageSchema, serverMessageSchema } from '../protocol/messages.js'
import { type Route, route } from '../protocol/route.js'
import { openApiDocument } from './openapi.js'

export const SCHEMA_NAMES = ['openapi', 'client-messages', 'server-messages'] as const
export type SchemaName = (typeof SCHEMA_NAMES)[number]

const SUMMARIES: Readonly<Record<SchemaName, string>> = {
  openapi: 'The OpenAPI document of this API.',
  'client-messages': 'The JSON Schema of what a client sends on a socket.',
  'server-messages': 'The JSON Schema of what a node sends on a socket.',
}

export function schemaDocument(name: SchemaName, routes: readonly Route[]): Record<string, unknown> {
  if (name === 'openapi') return openApiDocument(routes)
  return name === 'client-messages'
    ? { title: 'ClientMessage', ...z.toJSONSchema(clientMessageSchema, { io: 'input' }) }
    : { title: 'ServerMessage', ...z.toJSONSchema(serverMessageSchema) }
}

/** These routes, and those that serve their description. */
export function withSchemaRoutes(routes: readonly Route[]): Route[] {
  const all = [...routes]
  for (const name of SCHEMA_NAMES) {
    all.push(
      route({
        method: 'GET',
        path: `/v1/schemas/${name}`,
        summary: SUMMARIES[name],
        reply: z.looseObject({}),
        handle: async () => ({ body: schemaDocument(name, all) }),
      }),
    )
  }
  return all
}
