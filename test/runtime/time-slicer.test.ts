import { setImmediate as nextTurn } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { Audience } from '../../src/features/spectating/audience.js'
import { TimeSlicer } from '../../src/runtime/time-slicer.js'

test('writes to a crowd leave turns of the event loop for other work, and skip whoever has left', async () => {
  const turnsOfWrites = []
  let turn = 0
  const slowViewer = () => ({
    subprotocol: '',
    fail() {},
    send() {
      for (const until = performance.now() + 1.1; performance.now() < until; );
      turnsOfWrites.push(turn)
    },
  })
  const viewers = Array.from({ length: 41 }, slowViewer)
  const audience = new Audience(viewers)
  const told = audience.tell(new TimeSlicer(), () => ['frame'])
  audience.delete(viewers[40])
  for (; turnsOfWrites.length < 40; turn++) await nextTurn()
  await told
  expect(turnsOfWrites).toHaveLength(40)
  // A slice has room for two writes, and the end of one turn and the start of the next can count as one.
  expect(new Set(turnsOfWrites).size).toBeGreaterThanOrEqual(10)
})
