import { crc32 } from 'node:zlib'
import type { Segment } from './log-format.js'
import type { Reply } from './replies.js'
import type { EndMark, FoldState } from './state.js'

/** The words after this come from zod, and may change with its version. */
const BAD_ACTION = '"error":{"code":"bad_action"'

/** What the rules have a say in. Like the answers that the engine words itself, it is part of the log's format. */
function contentOf(reply: Reply): string {
  if (reply.type === 'ack') return reply.answer.startsWith(BAD_ACTION) ? BAD_ACTION : reply.answer
  if (reply.type === 'dropped') return `refused: ${reply.code}`
  if (reply.type === 'hold') return reply.used ? 'used' : 'unused'
  return reply.type === 'joined' ? 'joined' : (reply.refusal ?? 'obeyed')
}

/** A segment's `answers`, given its replies and the state after it. */
export function checksumsOf(replies: readonly Reply[], { endMark, world }: FoldState): number[] {
  const checksums = replies.map((reply) => crc32(contentOf(reply)))
  if (endMark) checksums.push(crc32(JSON.stringify([world.endReason, endMark.player, endMark.seq])))
  return checksums
}

/** Throws, naming the first difference, unless this fold of the segment gave the answers that its writer's did. */
export function checkAnswers(segment: Segment, replies: readonly Reply[], state: FoldState): void {
  const logged = segment.answers
  if (!logged) return
  const ours = checksumsOf(replies, state)
  const first = ours.findIndex((checksum, index) => checksum !== logged[index])
  if (first === -1 && ours.length === logged.length) return
  const reply = replies[first]
  const difference = reply
    ? `${subjectOf(reply, segment)} now gets ${contentOf(reply).slice(0, 300)}, which is not what it got`
    : state.endMark
      ? `they end the battle (${state.world.endReason})${causeOf(state.endMark)}, and the log has no such ending there`
      : 'the log ends the battle there, and they do not'
  throw disagreement(state.position, difference)
}

export function disagreement(position: number, difference: string, cause?: unknown): Error {
  return new Error(`the rules disagree with segment ${position} of the log: ${difference}`, { cause })
}

function causeOf({ player, seq }: EndMark): string {
  return player === null ? '' : ` with action ${seq} of player ${JSON.stringify(player)}`
}

function subjectOf(reply: Reply, { batches }: Segment): string {
  const command = batches
    .flatMap(([node, , , commands]) => (node === reply.node ? commands : []))
    .find(([, , link]) => link === reply.link)
  if (!command) return 'a connection'
  if (reply.type === 'hold') return `a payment of player ${JSON.stringify(command[1])}`
  if (command[0] === 'order') return `the order to ${command[3].kind}`
  return `${reply.type === 'ack' ? `action ${reply.seq}` : 'the join'} of player ${JSON.stringify(command[1])}`
}
