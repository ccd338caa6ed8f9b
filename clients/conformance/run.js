import { startDriver } from './driver.js'
import { playTranscript, readTranscripts } from './play.js'

const [command, ...args] = process.argv.slice(2)
if (!command) {
  console.error('Usage: node run.js DRIVER [ARGUMENTS...]')
  process.exit(2)
}

const driver = startDriver(command, args)
for (const transcript of readTranscripts()) {
  try {
    await playTranscript(transcript, driver)
    console.log(`ok      ${transcript.name}`)
  } catch (error) {
    console.log(`FAILED  ${transcript.name}: ${transcript.about}\n${error.message}`)
    process.exitCode = 1
  }
}
await driver.stop()
