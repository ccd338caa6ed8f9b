import { BattlePlayer, type Outcome } from '../../client/index.js'
import { signTicket } from '../../gateway/tickets.js'
import { playOut, type Strategy } from '../bots/bot.js'
import { BOTS, type Bot } from './cast.js'

export interface Venue {
  readonly url: string
  readonly apiKey: string
  readonly tokenSecret: string
  readonly signal: AbortSignal
}

export interface Fight<View, Action> {
  readonly id: string
  readonly request: object
  /** All of them, if left out. */
  readonly bots?: readonly Bot[]
  readonly strategy: Strategy<View, Action>
  onState(state: View): void
}

/** Creates a battle and has bots play it, as a studio's backend and clients would. */
export async function fight<View, Action>(
  venue: Venue,
  { id, request, bots = BOTS, strategy, onState }: Fight<View, Action>,
): Promise<Outcome> {
  const { url, apiKey, tokenSecret, signal } = venue
  const headers = { authorization: `Bearer ${apiKey}` }
  const response = await fetch(`${url}/v1/battles/${id}`, {
    method: 'PUT',
    headers,
    body: JSON.stringify(request),
    signal,
  })
  if (!response.ok) throw new Error(`The demo could not create ${id}: ${await response.text()}`)

  const clients = bots.map(({ id: sub, name, attack }) => {
    const ticket = (): Promise<string> =>
      signTicket(tokenSecret, { sub, battle: id, name, stats: { attack } })
    return new BattlePlayer<View, Action>({ url, battle: id, ticket })
  })
  const closeAll = (): void => {
    for (const client of clients) client.close()
  }
  signal.addEventListener('abort', closeAll)
  try {
    signal.throwIfAborted()
    clients[0]?.on('state', onState)
    await Promise.all(clients.map((client) => playOut(client, strategy)))
    return await Promise.race(clients.map((client) => client.ended))
  } finally {
    signal.removeEventListener('abort', closeAll)
    closeAll()
  }
}
