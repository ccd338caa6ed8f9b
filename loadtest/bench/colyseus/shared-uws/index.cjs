// Resolved from above the Colyseus folder, where the name means the project's copy and not this file.
const { createRequire } = require('node:module')
const { join } = require('node:path')

module.exports = createRequire(join(__dirname, '../../sides.js'))('uWebSockets.js')
