import assert from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { readdirSync, readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { Unpackr } from 'msgpackr'
import { WebSocketServer } from 'ws'

const FOLDER = new URL('transcripts/', import.meta.url)
const COMPACT = 'lasthit.compact.v2'
const QUIET_MS = 600
const ACTION_SLOTS = 16
const messagePack = new Unpackr({ useRecords: false, int64AsType: 'number' })

export function readTranscripts() {
  return readdirSync(FOLDER).map((name) => ({
    name,
    ...JSON.parse(readFileSync(new URL(name, FOLDER), 'utf8')),
  }))
}

/** Plays the server's side of a transcript against a driver's client, and throws at the first difference. */
export async function playTranscript({ open, steps }, driver, patienceMs = 15_000) {
  const server = new WebSocketServer({
    host: '127.0.0.1',
    port: 0,
    handleProtocols: (offered) => offered.has(COMPACT) && COMPACT,
  })
  const links = []
  server.on('connection', (socket, { url }) => {
    const frames = []
    socket.on('message', (data, binary) => frames.push(binary ? data : `${data}`))
    socket.on('error', () => {})
    links.push({ socket, url, frames, slots: new Map() })
  })
  await once(server, 'listening')
  const id = randomUUID()
  const call = (request) => driver.call({ id, ...request })
  const run = stepsOn({ links, call, patienceMs, compact: open.encoding === 'compact' })
  try {
    await call({ do: 'open', urls: [`ws://127.0.0.1:${server.address().port}`], ...open })
    for (const [index, step] of steps.entries()) {
      const [kind] = Object.keys(step)
      try {
        await run[kind](step[kind])
      } catch (cause) {
        throw new Error(`step ${index + 1}, ${JSON.stringify(step)}: ${cause.message}`, { cause })
      }
    }
  } finally {
    for (const socket of server.clients) socket.terminate()
    server.close()
    await call({ do: 'close' })
  }
}

function stepsOn({ links, call, patienceMs, compact }) {
  let link
  let lastJoin

  async function eventually(check) {
    const deadline = performance.now() + patienceMs
    for (;;) {
      try {
        return await check()
      } catch (error) {
        if (!(error instanceof assert.AssertionError) || performance.now() > deadline) throw error
        await sleep(10)
      }
    }
  }

  function binaryAct(data) {
    assert(compact, 'the client sent a binary frame')
    const [seq, slot, action] = messagePack.unpack(data)
    assert(Number.isInteger(slot) && slot >= 0 && slot < ACTION_SLOTS, `there is no slot ${slot}`)
    if (action !== undefined) link.slots.set(slot, action)
    assert(link.slots.has(slot), `this connection has put no action in slot ${slot}`)
    return { type: 'act', seq, action: link.slots.get(slot) }
  }

  async function nextFrame() {
    await eventually(() => assert(link.frames.length > 0, 'the client sent nothing'))
    const data = link.frames.shift()
    if (typeof data !== 'string') return binaryAct(data)
    const frame = JSON.parse(data)
    if (compact && Array.isArray(frame)) return { type: 'act', seq: frame[0], action: frame[1] }
    return frame
  }

  return {
    async accept({ path, token, session }) {
      await eventually(() => assert(links.length > 0, 'the client did not connect'))
      link = links.shift()
      assert.deepEqual([link.url, link.socket.protocol], [path, compact ? COMPACT : ''])
      const join = await nextFrame()
      assert.deepEqual([join.type, join.token || null], ['join', token])
      if (session === 'new') assert(join.session, 'the join has no session')
      if (session === 'same') {
        assert.equal(join.session, lastJoin.session)
        assert(join.attempt > lastJoin.attempt, 'the attempt is no higher than the last')
      }
      lastJoin = join
    },
    expect: async (frame) => assert.deepEqual(await nextFrame(), frame),
    send: (frame) => link.socket.send(JSON.stringify(frame)),
    sendBinary: ({ hex }) => link.socket.send(Buffer.from(hex, 'hex')),
    close: (code) => link.socket.close(code),
    cut: () => link.socket.terminate(),
    act: (action) => call({ do: 'act', action }),
    async quiet() {
      await sleep(QUIET_MS)
      assert.deepEqual({ frames: link.frames, connections: links.length }, { frames: [], connections: 0 })
    },
    report: (expected) =>
      eventually(async () => {
        const report = await call({ do: 'report' })
        assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, report[key]])), expected)
      }),
  }
}
