import type { Context } from 'hono'
import { bodyLimit } from 'hono/body-limit'
import type { z } from 'zod'
import { MAX_BODY_BYTES } from '../gateway/transports/transport.js'
import { LasthitError } from '../protocol/errors.js'
import { nestsDeeperThan } from '../protocol/json.js'
import { MAX_JSON_DEPTH } from '../protocol/limits.js'
import type { Input, Route } from '../protocol/route.js'
import { parseOrThrow } from '../protocol/values.js'

const limitBody = bodyLimit({
  maxSize: MAX_BODY_BYTES,
  onError() {
    throw new LasthitError('too_large', `A body may have ${MAX_BODY_BYTES} bytes.`)
  },
})

export async function readInput(
  context: Context,
  route: Route,
): Promise<Input<unknown, unknown, unknown, unknown>> {
  await limitBody(context, async () => {})
  const { req } = context
  try {
    // The router leaves a broken escape as it is, which would make two spellings of one ID.
    decodeURIComponent(req.url)
  } catch {
    throw new LasthitError('bad_request', 'The URL is not percent-encoded UTF-8.')
  }
  const check = (schema: z.ZodType | undefined, value: unknown): unknown =>
    schema && parseOrThrow(schema, value, 'bad_request')
  return {
    params: check(route.params, req.param()),
    query: check(route.query, queryOf(req.queries())),
    headers: check(route.headers, req.header()),
    body: route.body && check(route.body, parseBody(await req.arrayBuffer())),
  }
}

/** A parameter that is repeated becomes an array. */
function queryOf(all: Record<string, string[]>): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(all).map(([name, values]) => [name, values.length === 1 ? values[0] : values]),
  )
}

function parseBody(bytes: ArrayBuffer): unknown {
  let body: unknown
  try {
    body = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes))
  } catch (error) {
    throw new LasthitError('bad_json', `The body is not JSON in UTF-8: ${(error as Error).message}`)
  }
  if (nestsDeeperThan(body, MAX_JSON_DEPTH))
    throw new LasthitError('too_large', `JSON may nest ${MAX_JSON_DEPTH} deep.`)
  return body
}
