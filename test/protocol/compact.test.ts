import fc from 'fast-check'
import { pack } from 'msgpackr'
import { expect, test } from 'vitest'
import { Codec } from '../../src/client/codec.js'
import { FrameDecoder } from '../../src/gateway/frame-decoder.js'
import { FrameEncoder } from '../../src/gateway/frame-encoder.js'
import { COMPACT_V1, COMPACT_V2 } from '../../src/protocol/compact.js'
import { encodeMessage } from '../../src/protocol/frame.js'

const SEEDED = { seed: 19, numRuns: 100 }
const hex = (text) => Buffer.from(text, 'hex')
const usual = fc.record({
  damage: fc.oneof(fc.nat(300), fc.maxSafeInteger()),
  loot: fc.array(fc.constantFrom({ gem: 1 }, { gem: 2 }, '竜'), { maxLength: 2 }),
})
// JSON's text is what both ends start from. msgpackr reads the key `__proto__` under another name.
const json = fc
  .oneof(usual, fc.constant({ constructor: 1, toJSON: 1 }), fc.jsonValue({ maxDepth: 2 }))
  .map((value) => JSON.stringify(value))
  .filter((text) => text.length < 300 && !text.includes('__proto__'))

test('a node reads each action as the client had it, however many share the slots', () => {
  const turns = fc.array(fc.nat(), { minLength: 60, maxLength: 60 })
  const property = fc.property(fc.array(json, { minLength: 24, maxLength: 24 }), turns, (actions, picks) => {
    const [client, node] = [new Codec(COMPACT_V2), new FrameDecoder(COMPACT_V2)]
    const sent = picks.map((pick, at) => ({ seq: at + 1, text: actions[pick % actions.length] }))
    const read = sent.map(({ seq, text }) => node.decode(Buffer.from(client.encodeAct(seq, text)), true))
    expect(read).toEqual(sent.map(({ seq, text }) => ({ type: 'act', seq, action: JSON.parse(text) })))
  })
  fc.assert(property, { ...SEEDED, numRuns: 30 })
})

test('a client reads each ack as JSON would give it, in order, even if the game changes the one before', () => {
  const message = fc.option(fc.tuple(fc.constantFrom('result', 'result', 'error'), json))
  const property = fc.property(fc.array(fc.array(message, { maxLength: 5 })), (writes) => {
    const [node, plain, client] = [new FrameEncoder(COMPACT_V2), new FrameEncoder(''), new Codec(COMPACT_V2)]
    let seq = 0
    for (const write of writes) {
      const messages = write.map((one) =>
        one ? { seq: ++seq, answer: `"${one[0]}":${one[1]}` } : encodeMessage({ type: 'heartbeat' }),
      )
      const read = node.encode(messages).flatMap((frame) => client.decode(frame.payload ?? frame))
      expect(read).toEqual(plain.encode(messages).map((text) => JSON.parse(text)))
      for (const { result } of read) result?.loot?.push('changed')
    }
  })
  fc.assert(property, SEEDED)
})

test('a repeated action takes three bytes, and acks that go together are one frame without their keys', () => {
  const client = new Codec(COMPACT_V2)
  client.encodeAct(1, '{"type":"attack"}')
  expect([...client.encodeAct(2, '{"type":"attack"}')]).toEqual([0x92, 2, 0])

  const node = new FrameEncoder(COMPACT_V2)
  const ack = (seq) => ({ seq, answer: `"result":{"damage":${100 + seq}}` })
  node.encode([ack(1)])
  const step = [0, [0, 1, 1, [0, 1]]]
  expect(node.encode([ack(2), ack(3)]).map(({ payload }) => payload)).toEqual([pack([step, step])])
})

test('a client sends half an emoji as a whole character, as MessagePack’s text is UTF-8', () => {
  const frame = new Codec(COMPACT_V2).encodeAct(1, JSON.stringify('🐉'.slice(0, 1)))
  expect(Buffer.from(frame)).toEqual(pack([1, 0, '\ufffd']))
})

test('a node reads the forms that other libraries write, and `__proto__` as a key', () => {
  const read = (action) => new FrameDecoder(COMPACT_V2).decode(hex(`930100${action}`), true).action
  const forms = ['ca3fc00000', 'cf0000000000000007', 'db0000000161', 'dd0000000101', 'df00000001a16101']
  expect(forms.map(read)).toEqual([1.5, 7, 'a', [1], { a: 1 }])
  expect(JSON.stringify(read(`81a9${Buffer.from('__proto__').toString('hex')}80`))).toBe('{"__proto__":{}}')
})

test.for([
  ['nothing', hex(''), 'bad_frame', /cut short/],
  ['a list that claims four billion items', hex('930100ddffffffff'), 'bad_frame', /cut short/],
  ['bytes after the act', hex('930100c0c0'), 'bad_frame', /goes on/],
  ['an extension', pack([1, 0, new Date(0)]), 'bad_frame', /type 0xd6/],
  ['raw bytes', pack([1, 0, Buffer.of(1)]), 'bad_frame', /type 0xc4/],
  ['NaN', pack([1, 0, Number.NaN]), 'bad_frame', /NaN/],
  ['a number as a key', hex('930100810101'), 'bad_frame', /key/],
  ['deep nesting', hex(`930100${'91'.repeat(16)}01`), 'too_large', /nest 16/],
  ['an action that is large as JSON', pack([1, 0, '\0'.repeat(200)]), 'too_large', /1024 bytes/],
  ['a map', hex('80'), 'bad_message', /\[seq, slot, action\]/],
  ['four items', pack([1, 0, 1, 1]), 'bad_message', /\[seq, slot, action\]/],
  ['seq 0', pack([0, 0, 1]), 'bad_message', /seq from 1/],
  ['slot 16', pack([1, 16, 1]), 'bad_message', /slot under 16/],
  ['an empty slot', pack([1, 3]), 'bad_message', /no action in slot 3/],
])('a binary act with %s is refused', ([, frame, code, message]) => {
  expect(() => new FrameDecoder(COMPACT_V2).decode(frame, true)).toThrow(
    expect.objectContaining({ code, message: expect.stringMatching(message) }),
  )
})

test('the first compact subprotocol keeps to text for acts and acks', () => {
  expect(new Codec(COMPACT_V1).encodeAct(1, '7')).toBe('[1,7]')
  expect(() => new FrameDecoder(COMPACT_V1).decode(pack([1, 0, 7]), true)).toThrow(/text frames/)
  expect(new FrameEncoder(COMPACT_V1).encode([{ seq: 1, answer: '"result":7' }])).toEqual([
    '{"type":"ack","seq":1,"result":7}',
  ])
})
