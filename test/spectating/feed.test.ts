import { expect, test } from 'vitest'
import { deferred } from '../../src/client/deferred.js'
import { Feed, MAX_LOADING } from '../../src/features/spectating/feed.js'

test('spectators who come and go can start only so many loads at a time', async () => {
  const load = deferred()
  const settings = { spectatorTickMs: 50, spectatorDelayMs: 0 }
  const feed = new Feed({ settings, shards: { all: [] }, battles: { open: () => load.promise } } as never)
  const failures = []
  const visit = (id) => feed.watch(id, { subprotocol: '', send() {}, fail: (error) => failures.push(error) })
  for (let index = 0; index < MAX_LOADING; index++) visit(`b${index}`)()
  expect(() => visit('one more')).toThrow(expect.objectContaining({ code: 'rate_limited' }))

  visit('b0')
  load.reject(new Error('no such battle'))
  await expect.poll(() => failures.length).toBe(1)
  expect(() => visit('one more')).not.toThrow()
})
