import { z } from 'zod'
import { EVENT_WEBHOOKS } from '../features/events/webhooks.js'
import { eventSchema } from '../features/webhooks/event.js'
import { REASON_HEADER } from '../protocol/roles.js'
import { isChange, leastRoleOf, type Route } from '../protocol/route.js'

type Schema = z.core.JSONSchema.BaseSchema
type Io = 'input' | 'output'

const errorSchema = z.object({ error: z.object({ code: z.string(), message: z.string() }) })

const changeHeaders = z.object({
  [REASON_HEADER]: z
    .string()
    .optional()
    .describe('Why, percent-encoded. A staff key must give it, unless the body has a `reason`.'),
})

const webhookHeaders = z.object({
  'webhook-id': z.string().describe('The same at every try.'),
  'webhook-timestamp': z.string().describe('Of this try, in seconds since the epoch.'),
  'webhook-signature': z.string().describe('One for each secret, with spaces between.'),
})

/** An OpenAPI 3.1 document, made of the very schemas that check requests and type replies. */
export function openApiDocument(routes: readonly Route[]): Record<string, unknown> {
  const schemas: Record<string, Schema> = {}
  const content = (name: string, schema: z.ZodType, io: Io): object => {
    const $ref = `#/components/schemas/${name}`
    // A recursive schema points into itself, from a root that is now the whole document.
    schemas[name] = JSON.parse(JSON.stringify(convert(schema, io)).replaceAll('"$ref":"#', `"$ref":"${$ref}`))
    return { 'application/json': { schema: { $ref } } }
  }
  const failure = content('Error', errorSchema, 'output')

  const paths: Record<string, Record<string, object>> = {}
  for (const route of routes) {
    const operationId = operationIdOf(route)
    const reply =
      typeof route.reply === 'string'
        ? { [route.reply]: { schema: { type: 'string' } } }
        : content(`${operationId}Reply`, route.reply, 'output')
    const successes = Object.entries(route.statuses ?? { 200: 'OK' })
    const path = route.path.replace(/:(\w+)/g, '{$1}')
    paths[path] ??= {}
    paths[path][route.method.toLowerCase()] = {
      operationId,
      summary: route.summary,
      'x-least-role': leastRoleOf(route),
      parameters: [
        ...parametersOf('path', route.params),
        ...parametersOf('query', route.query),
        ...parametersOf('header', route.headers),
        ...parametersOf('header', isChange(route) ? changeHeaders : undefined),
      ],
      requestBody: route.body && {
        required: true,
        content: content(`${operationId}Body`, route.body, 'input'),
      },
      responses: {
        ...Object.fromEntries(
          successes.map(([status, description]) => [status, { description, content: reply }]),
        ),
        '4XX': { description: 'Refused. The code says why.', content: failure },
        default: { description: 'Failed. The code says why.', content: failure },
      },
    }
  }

  const battleEnded = {
    operationId: 'battleEnded',
    summary: 'Sent for every outcome, signed by the Standard Webhooks convention, until it is accepted.',
    security: [],
    parameters: parametersOf('header', webhookHeaders),
    requestBody: { required: true, content: content('BattleEnded', eventSchema, 'output') },
    responses: {
      '2XX': { description: 'Accepted.' },
      '4XX': { description: 'Tried again, like anything but a 2XX.' },
    },
  }
  const eventWebhooks = Object.entries(EVENT_WEBHOOKS).map(([type, schema]) => {
    const operationId = type.replace(/\.(.)/, (_, letter) => letter.toUpperCase())
    const requestBody = { required: true, content: content(`${operationId}Webhook`, schema, 'output') }
    return [type, { post: { ...battleEnded, operationId, summary: schema.description, requestBody } }]
  })
  const apiKey = {
    type: 'http',
    scheme: 'bearer',
    description: 'The API key, or a staff key with at least the operation’s `x-least-role`.',
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Lasthit', version: '1', license: { name: 'MIT', identifier: 'MIT' } },
    servers: [{ url: '/', description: 'Any node, or the load balancer in front of them.' }],
    security: [{ apiKey: [] }],
    paths,
    webhooks: { 'battle.ended': { post: battleEnded }, ...Object.fromEntries(eventWebhooks) },
    components: { schemas, securitySchemes: { apiKey } },
  }
}

function convert(schema: z.ZodType, io: Io): Schema {
  const { $schema: _, ...converted } = z.toJSONSchema(schema, {
    io,
    unrepresentable: 'any',
    // Code generators would take 32 bits, which hold neither a time nor a large boss's HP.
    override({ jsonSchema }): void {
      if (jsonSchema.type === 'integer') jsonSchema.format = 'int64'
    },
  })
  return converted
}

function parametersOf(place: 'path' | 'query' | 'header', schema: z.ZodType | undefined): object[] {
  const { properties = {}, required = [] } = schema ? convert(schema, 'input') : {}
  return Object.entries(properties).map(([name, property]) => ({
    name,
    in: place,
    required: required.includes(name),
    description: (property as Schema).description,
    schema: property,
  }))
}

/** `POST /v1/battles/:id/pause` is `postBattlesByIdPause`. */
function operationIdOf({ method, path }: Route): string {
  const words = path.replace('/v1/', '').replaceAll(':', 'by/').split(/\W+/)
  return method.toLowerCase() + words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join('')
}
