const uws = await import('uWebSockets.js').then(
  (loaded) => loaded.default,
  () => undefined,
)

/** The copy of uWebSockets.js that tests install has binaries for Node 20 alone. */
export const TRANSPORTS = String(uws?.App).includes('[native code]') ? ['ws', 'uws'] : ['ws']
