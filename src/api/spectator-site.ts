import { readFile } from 'node:fs/promises'
import { type Context, Hono } from 'hono'
import { cors } from 'hono/cors'
import { etag } from 'hono/etag'
import { battleIn } from '../gateway/gateway.js'
import type { Spectators } from '../gateway/spectators.js'
import { statusOf } from '../protocol/error-codes.js'
import { LasthitError } from '../protocol/errors.js'

// The same folder whether this file runs from src/ or from dist/.
const BUILT = new URL('../../dist/web/', import.meta.url)

const FILES = [
  { path: '/', name: 'index.html', type: 'text/html' },
  { path: '/dashboard.js', name: 'dashboard.js', type: 'text/javascript' },
  { path: '/dashboard.css', name: 'dashboard.css', type: 'text/css' },
  { path: '/icon.svg', name: 'icon.svg', type: 'image/svg+xml' },
]

const PAGE_HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-cache',
}

/** What spectators fetch over HTTP. It takes their tickets, and never the API key. */
export function spectatorSite(spectators: Spectators, devSite?: Hono): Hono {
  const site = new Hono()
  if (devSite) site.route('/', devSite)
  for (const { path, name, type } of FILES) {
    let content: string | undefined
    site.get(path, etag(), async (context) => {
      content ??= await readFile(new URL(name, BUILT), 'utf8').catch(() => {
        throw new LasthitError('not_found', 'The dashboard is not built. Run: npm run build')
      })
      const marked = devSite && path === '/' ? content.replace('<body', '<body data-dev') : content
      return context.body(marked, 200, { ...PAGE_HEADERS, 'content-type': `${type}; charset=utf-8` })
    })
  }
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
