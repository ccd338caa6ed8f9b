import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { Webhook } from 'standardwebhooks'

const webhookSecret = `whsec_${Buffer.from('a webhook secret for the tests').toString('base64')}`

/** A backend on loopback that keeps the last webhook of each battle, and accepts it unless told to refuse. */
export async function startReceiver() {
  const heard = {}
  const refusing = new Set<string>()
  const server = createServer(async (request, response) => {
    const event = new Webhook(webhookSecret).verify(await text(request), request.headers)
    heard[event.data.battle] = { id: request.headers['webhook-id'], event }
    response.writeHead(refusing.has(event.data.battle) ? 503 : 204).end()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    heard,
    refusing,
    settings: { webhookUrl: `http://127.0.0.1:${server.address().port}/`, webhookSecret },
    stop: () => server.close().closeAllConnections(),
  }
}
