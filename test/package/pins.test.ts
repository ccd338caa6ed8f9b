import { readFile } from 'node:fs/promises'
import { expect, test } from 'vitest'

const read = (path) => readFile(new URL(`../../${path}`, import.meta.url), 'utf8')

test('the error and the manual name the image’s uWebSockets.js, which has a binary for its Node and its glibc', async () => {
  const dockerfile = await read('Dockerfile')
  const [pin, minor] = /v20\.(\d+)\.\d+/.exec(dockerfile)
  expect(Number(minor)).toBeGreaterThanOrEqual(71)
  expect(dockerfile).toMatch(/^ARG BASE=node:26-trixie/m)
  for (const path of ['src/gateway/transports/uws.ts', 'docs/guides/shipping.md'])
    expect(await read(path), path).toContain(`uNetworking/uWebSockets.js#${pin}`)
})
