/** The rules did something that would fail on a server. */
export class RulesFault extends Error {
  override readonly name = 'RulesFault'
}

export function threw(during: string, error: unknown): RulesFault {
  if (error instanceof RulesFault) return error
  return new RulesFault(`${during}: ${error instanceof Error ? error.message : String(error)}`, {
    cause: error,
  })
}
