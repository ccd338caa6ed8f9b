import { randomInt } from 'node:crypto'
import { createServer } from 'node:net'

// Below the ports that kernels give to outgoing connections, one of which could otherwise take a server's
// port while it restarts.
const LOWEST_PORT = 15_000
const HIGHEST_PORT = 32_767
const ATTEMPTS = 100

export async function freePort(): Promise<number> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const port = randomInt(LOWEST_PORT, HIGHEST_PORT + 1)
    if (await canListen(port)) return port
  }
  throw new Error(`Found no free port on 127.0.0.1 between ${LOWEST_PORT} and ${HIGHEST_PORT}.`)
}

function canListen(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy())
    server.once('error', () => resolve(false))
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)))
  })
}
