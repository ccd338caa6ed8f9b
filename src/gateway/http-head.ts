import { MAX_HEAD_BYTES } from './transports/transport.js'

function refusal(status: number, code: string, message: string): Response {
  return Response.json({ error: { code, message } }, { status })
}

/** For a method, URL or header that `Request` does not take. The site answers its own errors. */
export function refuseMalformed(): Response {
  return refusal(400, 'bad_request', 'The request is malformed.')
}

export function refuseLargeHead({ url, headers }: Request): Response | undefined {
  let bytes = url.length
  for (const [name, value] of headers) bytes += name.length + value.length
  if (bytes <= MAX_HEAD_BYTES) return undefined
  return refusal(431, 'too_large', `A request's URL and headers may have ${MAX_HEAD_BYTES} bytes.`)
}
