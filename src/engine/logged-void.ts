import type { Command, Segment } from './log-format.js'

/** The stamp of the operator's void in a segment, if it holds one. */
export function stampOfVoid(body: string): number | undefined {
  // A damaged segment may be why the battle was parked, so only those that could hold a void are parsed.
  if (!body.includes('"kind":"void"')) return undefined
  const isVoid = (command: Command): boolean => command[0] === 'order' && command[3].kind === 'void'
  return (JSON.parse(body) as Segment).batches.find((batch) => batch[3].some(isVoid))?.[2]
}
