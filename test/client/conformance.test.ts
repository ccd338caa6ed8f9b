import { afterAll, describe, test } from 'vitest'
import { startDriver } from '../../clients/conformance/driver.js'
import { playTranscript, readTranscripts } from '../../clients/conformance/play.js'
import { encodeCompact } from '../../src/protocol/compact.js'
import { feedMessageSchema } from '../../src/protocol/feed.js'
import { serverMessageSchema } from '../../src/protocol/messages.js'

const transcripts = readTranscripts()
const driver = startDriver(process.execPath, ['clients/conformance/typescript-driver.js'])
afterAll(() => driver.stop())

describe.concurrent('the conformance transcripts', () => {
  test.for(transcripts)('the TypeScript client follows $name', (transcript) =>
    playTranscript(transcript, driver),
  )

  test('hold only frames that a node could send, and one unknown type', ({ expect }) => {
    const steps = transcripts.flatMap(({ steps }) => steps)
    const known = serverMessageSchema.or(feedMessageSchema)
    expect(steps.filter(({ send }) => send && !known.safeParse(send).success)).toEqual([
      { send: { type: 'novel' } },
    ])
    const frames = steps.flatMap(({ sendBinary }) => sendBinary ?? [])
    expect(frames.map(({ means }) => Buffer.from(encodeCompact(means)).toString('hex'))).toEqual(
      frames.map(({ hex }) => hex),
    )
  })

  test('fail a client that sends the wrong action, and name the step', async ({ expect }) => {
    const call = (request) => driver.call({ ...request, action: 'another' })
    const resend = transcripts.find(({ name }) => name === 'resend.json')
    await expect(playTranscript(resend, { call })).rejects.toThrow(/^step 6, {"expect"/)
  })
})
