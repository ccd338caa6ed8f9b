import { isDeepStrictEqual as same } from 'node:util'
import type { Flag, Item, Outcome, Transcript } from './record.js'
import type { Ruling } from './referee.js'

const TAKEN_BACK = 'nothing shown is taken back'

export const show = (value: unknown) => JSON.stringify(value)
export const listItems = (items: readonly Item[]) =>
  items
    .map(({ item, amount }) => `${amount} ${item}`)
    .sort()
    .join(', ') || 'nothing'

/** Holds what one client heard against the log, the stored outcome and the player's ledger rows for the battle. */
export function checkTranscript(
  { player, heard, lastSeqSent, stayed, refused }: Transcript,
  { ruling, outcome, paid }: { ruling: Ruling; outcome?: Outcome; paid: Item[] },
  flagBattle: Flag,
) {
  const flag: Flag = (guarantee, what) => flagBattle(guarantee, `${player} ${what}`)
  const hits = ruling.seats.get(player)?.hits ?? []
  const answers = new Map<number, unknown>()

  for (const message of heard) {
    if (message.type === 'ack') {
      const { seq, result, error } = message
      const first = answers.get(seq) ?? message
      answers.set(seq, first)
      if (!same(first, message)) flag(TAKEN_BACK, `was answered ${show(first)} and then ${show(message)}`)
      // An action that is not in the log can only have come too late.
      const truth = hits[seq - 1] ?? (ruling.outcome ? 'battle_over' : 'no answer')
      const told = result?.damage ?? error?.code
      if (told !== truth) flag(TAKEN_BACK, `was told ${told} for seq ${seq}, and the log says ${truth}`)
    } else if (message.type === 'joined') {
      // Not all that came before this message: a thawed node answers a join that the client gave up long ago.
      const earlier = heard.slice(0, message.heardBefore)
      const counted = Math.max(0, ...earlier.map((ack) => (ack.type === 'ack' && ack.result ? ack.seq : 0)))
      if (message.lastSeq < counted || message.lastSeq > hits.length) {
        flag(
          TAKEN_BACK,
          `rejoined at seq ${message.lastSeq}, with ${counted} acknowledged and ${hits.length} logged`,
        )
      }
    } else if (message.type === 'ended') {
      if (!same(message.outcome, outcome)) {
        flag('one outcome', `was told ${show(message.outcome)}, and the stored one is ${show(outcome)}`)
      }
    } else if (listItems(message.items) !== listItems(paid)) {
      flag('exactly once', `was told of ${listItems(message.items)}, and was paid ${listItems(paid)}`)
    }
  }

  if (hits.length > lastSeqSent) flag(TAKEN_BACK, `sent ${lastSeqSent} actions, and ${hits.length} counted`)
  if (refused) flag('every battle ends', `was turned away with ${refused}`)
  if (!stayed || refused) return
  const wasTold = (type: string) => heard.some((message) => message.type === type)
  if (answers.size < lastSeqSent)
    flag('every battle ends', `got ${answers.size} answers to ${lastSeqSent} actions`)
  if (!wasTold('ended')) flag('every battle ends', 'waited, and never heard the end')
  if (hits.length > 0 && !wasTold('granted')) flag('exactly once', 'waited, and never heard of a grant')
}
