import type { z } from 'zod'
import type { Role } from './roles.js'
import type { Actor } from './staff.js'

export interface Input<Params, Query, Headers, Body> {
  readonly params: Params
  readonly query: Query
  readonly headers: Headers
  readonly body: Body
}

/** Who makes a request, and why. A change by staff always has a reason. */
export interface Caller {
  readonly actor: Actor
  readonly reason: string | null
}

/** One operation of the API. The same schemas check its requests and make its OpenAPI description. */
export interface Route<
  Params = unknown,
  Query = unknown,
  Headers = unknown,
  Body = unknown,
  Reply = unknown,
> {
  readonly method: 'GET' | 'PUT' | 'POST' | 'DELETE'
  /** With `:name` for each parameter. */
  readonly path: string
  readonly summary: string
  /** The least role that may call it. If left out, `support` for GET and `operator` for the rest. */
  readonly role?: Role
  /** For a POST that changes nothing, such as a preview. It needs no reason, and is logged only if refused. */
  readonly readOnly?: true
  readonly params?: z.ZodType<Params>
  readonly query?: z.ZodType<Query>
  /** By lower-case name. */
  readonly headers?: z.ZodType<Headers>
  readonly body?: z.ZodType<Body>
  /** With a media type in place of a schema, the body is an iterable of texts, which may be async. */
  readonly reply: z.ZodType<Reply> | 'text/csv'
  /** What each status of success means; 200 if left out. */
  readonly statuses?: Readonly<Partial<Record<200 | 201 | 202, string>>>
  /** What the staff log keeps besides the path. Nothing erases it, so give IDs and numbers, and no player's name. */
  logDetails?(input: Input<Params, Query, Headers, Body>): Record<string, unknown>
  /** Fails by throwing a LasthitError, whose code picks the status. */
  handle(
    input: Input<Params, Query, Headers, Body> & Caller,
  ): Promise<{ status?: 200 | 201 | 202; body: NoInfer<Reply> }>
}

export function route<Params, Query, Headers, Body, Reply>(
  spec: Route<Params, Query, Headers, Body, Reply>,
): Route {
  return spec
}

export function leastRoleOf({ role, method }: Route): Role {
  return role ?? (method === 'GET' ? 'support' : 'operator')
}

export function isChange({ method, readOnly }: Route): boolean {
  return method !== 'GET' && !readOnly
}
