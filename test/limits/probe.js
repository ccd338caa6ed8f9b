// Loaded into a node with --expose-gc and --import. At SIGUSR2 it logs what the process holds.
import { getHeapCodeStatistics } from 'node:v8'

process.on('SIGUSR2', () => {
  globalThis.gc()
  const { heapUsed, rss } = process.memoryUsage()
  const { code_and_metadata_size, bytecode_and_metadata_size } = getHeapCodeStatistics()
  const code = code_and_metadata_size + bytecode_and_metadata_size
  const timers = process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length
  console.log(JSON.stringify({ msg: 'probe', data: heapUsed - code, code, rss, timers }))
})
