import { constants } from 'node:os'

/** Runs a command line. Even Ctrl-C ends it through `process.exit`, which removes the stores' folder. */
export async function runCommand(command) {
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.once(signal, () => process.exit(128 + constants.signals[signal]))
  }
  try {
    await command.parseAsync()
  } catch (error) {
    console.error(error.message)
    process.exitCode = 1
  }
}
