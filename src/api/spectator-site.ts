import { Hono } from 'hono'
import type { Spectators } from '../gateway/spectators.js'

/** What spectators fetch over HTTP. It takes their tickets, and never the API key. */
export function spectatorSite(_spectators: Spectators): Hono {
  return new Hono()
}
