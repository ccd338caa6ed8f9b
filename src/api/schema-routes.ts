import { z } from 'zod'
import { feedMessageSchema } from '../protocol/feed.js'
import { clientMessageSchema, serverMessageSchema } from '../protocol/messages.js'
import { type Route, route } from '../protocol/route.js'
import { guildWarSchema, raidSchema } from '../rules/schemas.js'
import { openApiDocument } from './openapi.js'

export const SCHEMA_NAMES = [
  'openapi',
  'client-messages',
  'server-messages',
  'feed-messages',
  'raid',
  'guild-war',
] as const
export type SchemaName = (typeof SCHEMA_NAMES)[number]

const SUMMARIES: Readonly<Record<SchemaName, string>> = {
  openapi: 'The OpenAPI document of this API.',
  'client-messages': 'The JSON Schema of what a client sends on a socket.',
  'server-messages': 'The JSON Schema of what a node sends on a socket.',
  'feed-messages': 'The JSON Schema of what only spectators get on a socket.',
  raid: 'The JSON Schema of a raid’s views, actions and results.',
  'guild-war': 'The JSON Schema of a guild war’s views, actions and results.',
}

const SCHEMAS = {
  'client-messages': clientMessageSchema.meta({ title: 'ClientMessage' }),
  'server-messages': serverMessageSchema.meta({ title: 'ServerMessage' }),
  'feed-messages': feedMessageSchema.meta({ title: 'FeedMessage' }),
  raid: raidSchema.meta({ title: 'Raid' }),
  'guild-war': guildWarSchema.meta({ title: 'GuildWar' }),
}

export function schemaDocument(name: SchemaName, routes: readonly Route[]): Record<string, unknown> {
  if (name === 'openapi') return openApiDocument(routes)
  return z.toJSONSchema(SCHEMAS[name], { io: name === 'client-messages' ? 'input' : 'output' })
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
