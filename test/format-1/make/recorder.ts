import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import { ATTACK, type Fleet } from '../../support/fleet.js'

/** A battle keeps this many of a player's answers for resends. */
const KEPT_ANSWERS = 32

export type Recorder = ReturnType<typeof createRecorder>

export async function until(done: () => unknown) {
  for (const deadline = Date.now() + 90_000; !(await done()); await sleep(50)) {
    assert(Date.now() < deadline, `Gave up waiting for ${done}`)
  }
}

/** Drives a fleet as a backend and its clients would, and keeps what they were told. */
export function createRecorder(fleet: Fleet) {
  const repeats = []
  const refusedJoins = []
  const connections = []

  async function call(method, path, body = undefined, headers = {}) {
    const answer = await fleet.api(method, path, body, { headers })
    assert(answer.status < 300, `${method} ${path} gave ${JSON.stringify(answer)}`)
    return answer.body
  }

  async function turnAway(battle, player, code, how = {}) {
    const refusal = await (await fleet.knock(battle, player, how)).refusal()
    assert.equal(refusal.code, code)
    return refusal
  }

  return {
    repeats,
    refusedJoins,
    call,
    create: (id, request) => call('PUT', `/v1/battles/${id}`, request),
    order: (id, kind, more = {}) => call('POST', `/v1/battles/${id}/${kind}`, { reason: 'support', ...more }),
    reaches: (id, status) => until(async () => (await fleet.battle(id)).status === status),

    /** Sends a write twice, and keeps the answer to the repeat. */
    async write(method, path, body, key = undefined) {
      const headers = key ? { 'idempotency-key': key } : {}
      await fleet.api(method, path, body, { headers })
      repeats.push({ method, path, body, headers, answer: await fleet.api(method, path, body, { headers }) })
    },

    async read(paths: string[]) {
      const answers = {}
      for (const path of paths) answers[path] = await call('GET', path)
      return answers
    },

    async join(battle, player, { node = 0, session = `${player}-phone`, attempt = 1, stats = {} } = {}) {
      const claims = { name: `${player}さん`, stats: { attack: 100, ...stats } }
      const socket = await fleet.join(battle, player, { node, session, attempt, claims })
      const acts = []
      connections.push({ battle, player, session, attempt, acts, socket })
      let seq = socket.joined.lastSeq
      async function act(action: object = ATTACK) {
        const ack = await socket.act(++seq, action)
        acts.push({ action, ack })
        return ack
      }
      return { player, socket, act }
    },

    turnAway,

    /** A refusal that will hold for the rest of the battle, and so is kept. */
    async keepOut(battle, player, code, how = {}) {
      refusedJoins.push({ battle, player, how, refusal: await turnAway(battle, player, code, how) })
    },

    /** Each player's last connection to each battle, with what it heard. */
    seats() {
      const last = new Map(connections.map((one) => [`${one.battle} ${one.player}`, one]))
      return [...last.values()].map(({ socket, acts, ...seat }) => ({
        ...seat,
        acts: acts.slice(-KEPT_ANSWERS),
        error: socket.all('error')[0]?.code,
        ended: socket.all('ended')[0],
        granted: socket.all('granted')[0],
      }))
    },

    hangUp() {
      for (const { socket } of connections) socket.close()
    },
  }
}
