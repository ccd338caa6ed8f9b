import type { HttpRequest, HttpResponse } from 'uWebSockets.js'
import { STATUS_CODES } from 'node:http'
import { refuseMalformed } from '../http-head.js'
import { MAX_BODY_BYTES, type Site } from './transport.js'

/** Serves one uWebSockets.js request through the site's `fetch`. Resolves once it is answered or abandoned. */
export async function serveHttp(site: Site, response: HttpResponse, request: HttpRequest): Promise<void> {
  // The request is valid only until the first await.
  const method = request.getCaseSensitiveMethod()
  const url = `http://localhost${request.getUrl()}?${request.getQuery() ?? ''}`
  const headers: [string, string][] = []
  request.forEach((name, value) => {
    headers.push([name, value])
  })

  // A stream, so that a request with no key or too long a body is refused before that body is held.
  let sink: ReadableStreamDefaultController<Uint8Array> | undefined
  const stream = new ReadableStream<Uint8Array>({
    start(controller): void {
      sink = controller
    },
    cancel(): void {
      sink = undefined
    },
  })
  let bytes = 0
  let over = false
  const abandon = (): void => {
    over = true
    sink?.error(new Error('aborted'))
    sink = undefined
  }
  const answer = async (reply: Response): Promise<void> => {
    const content = await reply.arrayBuffer()
    if (!over) write(response, reply, content)
    abandon()
  }
  response.onAborted(abandon)
  response.onData((chunk, isLast) => {
    bytes += chunk.byteLength
    sink?.enqueue(new Uint8Array(chunk.slice(0)))
    // One byte past the limit is enough for the API to refuse the body.
    if (!isLast && bytes <= MAX_BODY_BYTES) return
    sink?.close()
    sink = undefined
  })

  try {
    const body = method === 'GET' || method === 'HEAD' ? undefined : stream
    await answer(await site.fetch(new Request(url, { method, headers, body, duplex: 'half' } as RequestInit)))
  } catch {
    await answer(refuseMalformed())
  }
}

function write(response: HttpResponse, { status, headers }: Response, content: ArrayBuffer): void {
  response.cork(() => {
    response.writeStatus(`${status} ${STATUS_CODES[status]}`)
    for (const [name, value] of headers) {
      if (name !== 'content-length' && name !== 'connection') response.writeHeader(name, value)
    }
    response.end(content, headers.get('connection') === 'close')
  })
}
