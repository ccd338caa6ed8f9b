import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { generatedPages } from '../../scripts/docs/pages.js'
import { ERROR_CODES } from '../../src/protocol/error-codes.js'

const read = (path: string) => readFileSync(path, 'utf8')
const filesIn = (dir: string, name: RegExp) =>
  readdirSync(dir, { recursive: true, encoding: 'utf8' })
    .filter((file) => name.test(file) && !file.includes('node_modules'))
    .map((file) => join(dir, file))
const captures = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1])

const MANUAL = filesIn('docs', /\.md$/)
const PAGES = ['README.md', 'CHANGELOG.md', 'CONTRIBUTING.md', ...MANUAL, ...filesIn('examples', /\.md$/)]

const proseOf = (page: string) => read(page).replace(/^ *```.*?^ *```/gms, '')
const anchorsOf = (page: string) =>
  captures(proseOf(page), /^#+ (.+)$/gm).map((title) =>
    title
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  )
const linksOf = (page: string) =>
  captures(proseOf(page), /\]\((?!https?:)([^)]+)\)/g).map((link) => {
    const [path, anchor] = link.split('#')
    return { page, link, anchor, file: path ? join(dirname(page), path) : page }
  })

test.each(Object.entries(generatedPages()))('%s is as `npm run docs` writes it', (path, text) => {
  expect(read(path)).toBe(text)
})

test('the table of error codes has every code that the source gives, and no other', () => {
  const source = filesIn('src', /(?<!error-codes)\.ts$/)
    .map(read)
    .join('\n')
  const given = [
    ...captures(source, /\b(?:LasthitError|refuse|refusal|errorAnswer|drop)\(\s*(?:\d+, )?'(\w+)'/g),
    ...captures(source, /\bparseOrThrow\([^']*?,\s*'(\w+)',?\s*\)/g),
    ...captures(read('src/engine/orders.ts'), /return '(\w+)'/g),
  ]
  expect([...new Set(given)].sort()).toEqual(Object.keys(ERROR_CODES).sort())
})

test('the image, the manual and the error that asks for uWebSockets.js pin one version', () => {
  const pins = ['Dockerfile', 'docs/guides/shipping.md', 'src/gateway/transports/uws.ts'].map((file) => [
    ...new Set(captures(read(file), /uWebSockets\.js\S*[ #/]v(\d+\.\d+\.\d+)/g)),
  ])
  expect(pins[0]).toHaveLength(1)
  expect(pins).toEqual([pins[0], pins[0], pins[0]])
})

test('every link leads to a file, and to a heading that it has', () => {
  const broken = PAGES.flatMap(linksOf).filter(
    ({ file, anchor }) => !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor)),
  )
  expect(broken.map(({ page, link }) => `${page}: ${link}`)).toEqual([])
})

test('the README lists every page of the manual', () => {
  const listed = linksOf('README.md').map(({ file }) => file)
  expect(MANUAL.filter((page) => !listed.includes(page))).toEqual([])
})
