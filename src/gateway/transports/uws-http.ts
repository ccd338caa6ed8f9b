import type { HttpRequest, HttpResponse } from 'uWebSockets.js'
import { STATUS_CODES } from 'node:http'
import { MAX_BODY_BYTES, type Site } from './transport.js'

/** Serves one uWebSockets.js request through the site's `fetch`. */
export function serveHttp(site: Site, response: HttpResponse, request: HttpRequest): void {
  // The request is valid only until this function returns.
  const method = request.getCaseSensitiveMethod()
  const url = `http://localhost${request.getUrl()}?${request.getQuery() ?? ''}`
  const headers: [string, string][] = []
  request.forEach((name, value) => {
    headers.push([name, value])
  })
  const chunks: Buffer[] = []
  let bytes = 0
  let aborted = false

  const answer = async (whole: boolean): Promise<void> => {
    const body = method === 'GET' || method === 'HEAD' ? undefined : Buffer.concat(chunks)
    const reply = await site.fetch(new Request(url, { method, headers, body }))
    const content = await reply.arrayBuffer()
    if (aborted) return
    response.cork(() => {
      response.writeStatus(`${reply.status} ${STATUS_CODES[reply.status]}`)
      reply.headers.forEach((value, name) => {
        if (name !== 'content-length') response.writeHeader(name, value)
      })
      response.end(content, !whole)
    })
  }

  response.onAborted(() => {
    aborted = true
  })
  response.onData((chunk, isLast) => {
    if (bytes > MAX_BODY_BYTES) return
    chunks.push(Buffer.from(chunk.slice(0)))
    bytes += chunk.byteLength
    // One byte past the limit is enough for the API to refuse the body.
    if (isLast || bytes > MAX_BODY_BYTES) answer(isLast).catch(() => aborted || response.close())
  })
}
