import { Hono } from 'hono'
import { serveBuilt } from './built-files.js'

/** The console's files hold no data, and need no key. All are under /console, so a balancer can keep them private. */
export function consoleSite(): Hono {
  const site = new Hono()
  serveBuilt(site, '/console', 'console/index.html')
  for (const file of ['app.js', 'app.css']) serveBuilt(site, `/console/${file}`, `console/console/${file}`)
  // The page's addresses are relative to /console.
  site.get('/console/', (context) => context.redirect('../console'))
  return site
}
