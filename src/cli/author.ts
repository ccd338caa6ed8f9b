import { InvalidArgumentError, Option } from 'commander'
import { idSchema } from '../protocol/values.js'

export function authorOption(description: string): Option {
  return new Option('--by <name>', description)
    .default(process.env.USER || process.env.USERNAME || 'unknown')
    .argParser((text) => {
      if (!idSchema.safeParse(text).success) throw new InvalidArgumentError('It must have 1 to 128 bytes.')
      return text
    })
}
