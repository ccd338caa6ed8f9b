/** The copy of uWebSockets.js that the tests install has binaries for Node 20 alone. */
export const TRANSPORTS = process.versions.node.startsWith('20.') ? ['ws', 'uws'] : ['ws']
