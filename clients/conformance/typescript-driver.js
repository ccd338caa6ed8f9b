// The driver of `lasthit/client`, and the model for one in another language.
import { createInterface } from 'node:readline'
import { BattlePlayer, BattleWatcher } from 'lasthit/client'

const opened = new Map()

const requests = {
  open({ id, role, urls, battle, encoding, ticket, tickets, silenceMs, details }) {
    // The last is given again and again, and null is a call that fails.
    const nextTicket = () =>
      (tickets.length > 1 ? tickets.shift() : tickets[0]) ?? Promise.reject(new Error('No ticket.'))
    const Client = role === 'player' ? BattlePlayer : BattleWatcher
    const client = new Client({
      url: urls,
      battle,
      encoding,
      silenceMs,
      details,
      ticket: tickets ? nextTicket : ticket,
    })
    const heard = { answers: [], granted: [], error: null }
    client.on('granted', (grant) => heard.granted.push(grant))
    client.on('error', ({ code }) => {
      heard.error = code
    })
    opened.set(id, { client, heard })
  },
  act({ id, action }) {
    const { client, heard } = opened.get(id)
    const index = heard.answers.push(null) - 1
    client
      .act(action)
      .catch(({ code }) => ({ failed: code }))
      .then((answer) => {
        heard.answers[index] = answer
      })
  },
  report({ id }) {
    const { client, heard } = opened.get(id)
    const { status, state, position, clock, outcome, privateView, rewards, roster } = client
    return { status, state, position, clock, outcome, privateView, rewards, roster, ...heard }
  },
  close: ({ id }) => opened.get(id).client.close(),
}

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line)
  console.log(JSON.stringify(requests[request.do](request) ?? {}))
}
