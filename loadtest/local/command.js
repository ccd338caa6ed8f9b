import { constants } from 'node:os'
import { InvalidArgumentError } from 'commander'

export const between = (least, most) => (text) => {
  if (Number(text) >= least && Number(text) <= most) return Number(text)
  throw new InvalidArgumentError(`It takes a number from ${least} to ${most}.`)
}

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
