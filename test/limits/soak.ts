// Plays battles on one node, and exits 1 unless it ends up holding what it held before. Takes ws or uws.
import { isDeepStrictEqual } from 'node:util'
import { privateStores } from '../support/stores.js'
import { startMeasuredNode } from './footprint.js'

const BATTLES = 1000
/** A first round compiles the code and fills the pools. */
const ROUNDS = ['after 1,000 battles', 'after 2,000']
/** A kilobyte for each battle. Compiled code is left out, as V8 goes on optimizing. */
const MAX_GROWTH_BYTES = BATTLES * 1024

const stores = await privateStores()
try {
  const node = await startMeasuredNode(stores, process.argv[2])
  const rests = { 'at start': await node.atRest() }
  for (const round of ROUNDS) {
    await node.play(BATTLES)
    rests[round] = await node.atRest()
  }
  await node.stop()

  const megabytes = (bytes) => Number((bytes / 1e6).toFixed(1))
  const rows = Object.entries(rests).map(([when, { held, dataBytes, codeBytes, rssBytes }]) => {
    return [
      when,
      { ...held, dataMB: megabytes(dataBytes), codeMB: megabytes(codeBytes), rssMB: megabytes(rssBytes) },
    ]
  })
  console.table(Object.fromEntries(rows))
  const [start, warm, end] = Object.values(rests)
  const letGo = [warm, end].every(({ held }) => isDeepStrictEqual(held, start.held))
  const passed = letGo && end.dataBytes - warm.dataBytes < MAX_GROWTH_BYTES
  console.log(passed ? 'The node has let go of its battles.' : 'The node holds more than before.')
  process.exitCode = passed ? 0 : 1
} finally {
  await stores.stop()
}
