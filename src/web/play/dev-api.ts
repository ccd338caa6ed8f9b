import { LasthitError } from '../../client/index.js'
import { SERVER } from '../address.js'

/** Only `lasthit dev` marks the page so, and only it has these routes. */
export const CAN_JOIN = document.body.hasAttribute('data-dev')

export async function askDev<Reply>(what: 'terms' | 'ticket' | 'inventory', body: object): Promise<Reply> {
  const response = await fetch(`${SERVER}dev/${what}`, {
    method: 'POST',
    body: JSON.stringify(body),
    // Under the page's own policy, no-referrer, some browsers send the origin as "null".
    referrerPolicy: 'same-origin',
  })
  const reply = await response.json()
  if (!response.ok) throw new LasthitError(reply.error.code, reply.error.message)
  return reply
}
