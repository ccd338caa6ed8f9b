import type { z } from 'zod'

export interface Input<Params, Query, Headers, Body> {
  readonly params: Params
  readonly query: Query
  readonly headers: Headers
  readonly body: Body
}

/** One operation of the API. The same schemas check its requests and make its OpenAPI description. */
export interface Route<
  Params = unknown,
  Query = unknown,
  Headers = unknown,
  Body = unknown,
  Reply = unknown,
> {
  /** The read-only key may use GET alone. */
  readonly method: 'GET' | 'PUT' | 'POST' | 'DELETE'
  /** With `:name` for each parameter. */
  readonly path: string
  readonly summary: string
  readonly params?: z.ZodType<Params>
  readonly query?: z.ZodType<Query>
  /** By lower-case name. */
  readonly headers?: z.ZodType<Headers>
  readonly body?: z.ZodType<Body>
  /** With a media type in place of a schema, the body is an iterable of texts, which may be async. */
  readonly reply: z.ZodType<Reply> | 'text/csv'
  /** What each status of success means; 200 if left out. */
  readonly statuses?: Readonly<Partial<Record<200 | 201 | 202, string>>>
  /** Fails by throwing a LasthitError, whose code picks the status. */
  handle(
    input: Input<Params, Query, Headers, Body>,
  ): Promise<{ status?: 200 | 201 | 202; body: NoInfer<Reply> }>
}

export function route<Params, Query, Headers, Body, Reply>(
  spec: Route<Params, Query, Headers, Body, Reply>,
): Route {
  return spec
}
