import { afterAll, test } from 'vitest'
import { playTranscript, readTranscripts } from '../../clients/conformance/play.js'
import { startCsharp } from './support.js'

const csharp = startCsharp()
afterAll(() => csharp.stop())

test.concurrent.for(readTranscripts())('the C# client follows $name', (transcript) =>
  playTranscript(transcript, csharp),
)
