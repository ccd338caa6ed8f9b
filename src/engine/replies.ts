/** What the fold has to say to one connection, named by its node and link. */
export type Reply = { readonly node: string; readonly link: number } & (
  | { readonly type: 'ack'; readonly seq: number; readonly answer: string }
  | { readonly type: 'joined'; readonly lastSeq: number; readonly resumed: boolean }
  | { readonly type: 'dropped'; readonly code: string; readonly message: string }
  | { readonly type: 'hold'; readonly hold: number; readonly used: boolean }
  | { readonly type: 'obeyed'; readonly refusal: string | null }
)

/** A throw from a hook that cost one player one command, and nothing else. */
export interface RuleFault {
  readonly player: string
  /** The command's place in its segment. */
  readonly index: number
  readonly error: unknown
}

export interface Effects {
  readonly replies: Reply[]
  readonly faults: RuleFault[]
}

// Answers are kept as text, so that a resend gets the very bytes, and a result can't change afterwards.

export function resultAnswer(result: unknown): string {
  return `"result":${JSON.stringify(result)}`
}

export function isResult(answer: string): boolean {
  return answer.startsWith('"result"')
}

export function errorAnswer(code: string, message?: string): string {
  return `"error":${JSON.stringify({ code, message })}`
}
