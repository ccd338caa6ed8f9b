import { Readable } from 'node:stream'
import { Hono } from 'hono'
import { statusOf } from '../protocol/error-codes.js'
import { LasthitError } from '../protocol/errors.js'
import { wellFormedJson } from '../protocol/json.js'
import type { Route } from '../protocol/route.js'
import { Access } from './access.js'
import type { Services } from './services.js'

const JSON_TYPE = { 'content-type': 'application/json' }

/** The HTTP side of a node. `open` needs no API key. `checkReady` throws why the node should get no traffic. */
export function createApp(
  services: Services,
  routes: readonly Route[],
  open: Hono,
  checkReady: () => Promise<void>,
): Hono {
  const { metrics, tasks } = services
  const app = new Hono()

  app.get('/healthz', (context) => context.json({ status: 'ok' }))
  app.get('/readyz', async (context) => {
    await checkReady()
    return context.json({ status: 'ready', ...(services.load.full && { full: true }) })
  })
  app.get('/metrics', async (context) => {
    return context.body(await metrics.render(), 200, { 'content-type': metrics.registry.contentType })
  })

  app.route('/', open)

  const access = new Access(services)
  for (const route of routes) {
    app.on(route.method, route.path, async (context) => {
      const { status, body } = await access.call(context, route, await access.admit(context, route))
      if (typeof route.reply !== 'string')
        return context.body(wellFormedJson(JSON.stringify(body)), status, JSON_TYPE)
      const stream = Readable.toWeb(Readable.from(body as AsyncIterable<string>, { objectMode: false }))
      return context.body(stream as ReadableStream, 200, { 'content-type': `${route.reply}; charset=utf-8` })
    })
  }

  app.notFound(async (context) => {
    const { req } = context
    if (req.path.startsWith('/v1/')) await access.admit(context)
    throw new LasthitError('not_found', `There is no ${req.method} ${req.path}.`)
  })
  app.onError((error, context) => {
    const known = error instanceof LasthitError
    const status = known ? statusOf(error.code) : 500
    const isExpected = context.req.path === '/readyz' || (known && error.code === 'node_full')
    if (status >= 500 && !isExpected) tasks.report('a request', error, { route: context.req.routePath })
    const { code, message } = known
      ? error
      : { code: 'internal', message: 'The server failed; its log says why.' }
    const reason = known ? error.reason : undefined
    return context.json({ error: { code, message: message.toWellFormed(), reason } }, status)
  })
  return app
}
