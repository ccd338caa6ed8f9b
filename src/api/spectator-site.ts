import { type Context, Hono } from 'hono'
import { cors } from 'hono/cors'
import { battleIn } from '../gateway/gateway.js'
import type { Spectators } from '../gateway/spectators.js'
import { statusOf } from '../protocol/error-codes.js'
import { LasthitError } from '../protocol/errors.js'
import { serveBuilt } from './built-files.js'

/** What spectators fetch over HTTP. It takes their tickets, and never the API key. */
export function spectatorSite(spectators: Spectators, devSite?: Hono): Hono {
  const site = new Hono()
  if (devSite) site.route('/', devSite)
  serveBuilt(site, '/', 'index.html', (page) => (devSite ? page.replace('<body', '<body data-dev') : page))
  for (const file of ['dashboard.js', 'dashboard.css', 'icon.svg']) serveBuilt(site, `/${file}`, file)
  const { replays, charts } = spectators.feed
  for (const [name, source] of Object.entries({ replay: replays, chart: charts })) {
    // Any origin may ask, as with the sockets: a ticket is sent by hand, and never as a cookie.
    site.use(`/v1/${name}`, cors({ allowMethods: ['GET'], allowHeaders: ['authorization'] }))
    site.get(`/v1/${name}`, (context) => servePacked(context, spectators, name, source))
  }
  return site
}

async function servePacked(
  context: Context,
  spectators: Spectators,
  name: string,
  source: { get(battle: string): Promise<Buffer> },
): Promise<Response> {
  const { req } = context
  const battle = battleIn(new URL(req.url).searchParams)
  await spectators.admit(/^Bearer +(.+)$/i.exec(req.header('authorization') ?? '')?.[1], battle)
  const packed = await source.get(battle).catch((error) => {
    // An outage's own message names the store.
    if (!(error instanceof LasthitError) || statusOf(error.code) !== 503) throw error
    throw new LasthitError('unavailable', `This node can’t make the ${name} now. Try again.`, {
      cause: error,
    })
  })
  return context.body(packed as Uint8Array<ArrayBuffer>, 200, {
    'content-type': 'application/json',
    'content-encoding': 'gzip',
  })
}
