import { readFile } from 'node:fs/promises'
import { extname } from 'node:path'
import type { Hono } from 'hono'
import { etag } from 'hono/etag'
import { LasthitError } from '../protocol/errors.js'

// The same folder whether this file runs from src/ or from dist/.
const BUILT = new URL('../../dist/web/', import.meta.url)

const TYPES: Readonly<Record<string, string>> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
}

const PAGE_HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-cache',
}

/** Serves a file of `dist/web/`, which it reads once. */
export function serveBuilt(site: Hono, path: string, name: string, edit = (text: string) => text): void {
  let content: string | undefined
  site.get(path, etag(), async (context) => {
    content ??= await readFile(new URL(name, BUILT), 'utf8').then(edit, () => {
      throw new LasthitError('not_found', 'The pages are not built. Run: npm run build')
    })
    const type = `${TYPES[extname(name)]}; charset=utf-8`
    return context.body(content, 200, { ...PAGE_HEADERS, 'content-type': type })
  })
}
