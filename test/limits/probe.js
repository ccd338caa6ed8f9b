// Loaded into a node with --expose-gc and --import. At SIGUSR2 it logs what the process holds.
process.on('SIGUSR2', () => {
  globalThis.gc()
  const { heapUsed, rss } = process.memoryUsage()
  const timers = process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length
  console.log(JSON.stringify({ msg: 'probe', heapUsed, rss, timers }))
})
