import { setImmediate as nextTurn } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { Audience } from '../../src/feed/audience.js'
import { Breather } from '../../src/feed/breather.js'

test('writes to a crowd leave turns of the event loop for other work, and skip whoever has left', async () => {
  const turnsOfWrites = []
  let turn = 0
  const slowViewer = () => ({
    compact: false,
    fail() {},
    send() {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1.1)
      turnsOfWrites.push(turn)
    },
  })
  const viewers = Array.from({ length: 41 }, slowViewer)
  const audience = new Audience(viewers)
  const told = audience.tell(new Breather(), () => ['frame'])
  audience.delete(viewers[40])
  for (; turnsOfWrites.length < 40; turn++) await nextTurn()
  await told
  expect(turnsOfWrites).toHaveLength(40)
  expect(new Set(turnsOfWrites).size).toBeGreaterThanOrEqual(20)
})
