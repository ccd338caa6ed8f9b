import { isDeepStrictEqual as same } from 'node:util'
import type { Answer, Flag, Heard, Item, Outcome, Transcript } from './record.js'
import type { Ruling } from './referee.js'

type Truth = { ruling: Ruling; outcome?: Outcome; paid: Item[] }

const TAKEN_BACK = 'nothing shown is taken back'
const SEAT = 'the device in use keeps the seat'

export const show = (value: unknown) => JSON.stringify(value)
export const listItems = (items: readonly Item[]) =>
  items
    .map(({ item, amount }) => `${amount} ${item}`)
    .sort()
    .join(', ') || 'nothing'

const gist = ({ result, error }: Answer) => error?.code ?? result
const isLate = (message: Heard) => message.type === 'ack' && message.error?.code === 'battle_over'

/** Holds what one client heard against the log, the stored outcome and the player's ledger rows for the battle. */
export function checkTranscript(transcript: Transcript, truth: Truth, flagBattle: Flag) {
  const flag: Flag = (guarantee, what) => flagBattle(guarantee, `${transcript.player} ${what}`)
  for (const checkPart of [checkAcks, checkJoins, checkEnding, checkSeat, checkNothingMissed])
    checkPart(transcript, truth, flag)
}

function checkAcks({ player, session, heard, sent }: Transcript, { ruling }: Truth, flag: Flag) {
  const turns = ruling.table.seats.get(player)?.turns ?? []
  const answers = new Map<number, Answer>()
  for (const message of heard) {
    // A void runs no rules, so it can't repeat their answers.
    if (message.type !== 'ack' || (isLate(message) && ruling.outcome?.reason === 'void')) continue
    const { seq, result, error } = message
    const [answer, turn] = [{ result, error }, turns[seq - 1]]
    const first = answers.get(seq) ?? answer
    answers.set(seq, first)
    if (!same(first, answer)) flag(TAKEN_BACK, `was answered ${show(first)} and then ${show(answer)}`)
    const own = turn !== undefined && turn.session === session
    if (turn && !own && !isLate(message))
      flag(SEAT, `was answered for seq ${seq}, which another session used`)
    // An action that is not in the log can only have come too late.
    const logged = own ? gist(turn.answer) : ruling.outcome ? 'battle_over' : 'no answer'
    if (!same(gist(answer), logged))
      flag(TAKEN_BACK, `was told ${show(gist(answer))} for seq ${seq}, and the log says ${show(logged)}`)
  }
  for (const [index, turn] of turns.entries()) {
    if (turn.session !== session || same(turn.action, sent[index + 1])) continue
    flag(TAKEN_BACK, `sent ${show(sent[index + 1])} as seq ${index + 1}, and ${show(turn.action)} counted`)
  }
}

function checkJoins({ player, heard }: Transcript, { ruling }: Truth, flag: Flag) {
  if (ruling.outcome?.reason === 'void') return
  const logged = ruling.table.seats.get(player)?.turns.length ?? 0
  for (const message of heard) {
    if (message.type !== 'joined') continue
    // Not all that came before this message: a thawed node answers a join that the client gave up long ago.
    const earlier = heard.slice(0, message.heardBefore)
    const counted = Math.max(0, ...earlier.map((ack) => (ack.type === 'ack' && !isLate(ack) ? ack.seq : 0)))
    if (message.lastSeq < counted || message.lastSeq > logged)
      flag(
        TAKEN_BACK,
        `rejoined at seq ${message.lastSeq}, with ${counted} acknowledged and ${logged} logged`,
      )
  }
}

function checkEnding({ heard }: Transcript, { outcome, paid }: Truth, flag: Flag) {
  for (const message of heard) {
    if (message.type === 'ended' && !same(message.outcome, outcome))
      flag('one outcome', `was told ${show(message.outcome)}, and the stored one is ${show(outcome)}`)
    if (message.type === 'granted' && listItems(message.items) !== listItems(paid))
      flag('exactly once', `was told of ${listItems(message.items)}, and was paid ${listItems(paid)}`)
  }
}

/** A client is turned away if, and only if, the log says so. */
function checkSeat(
  { player, session, heard, refused }: Transcript,
  { ruling: { table } }: Truth,
  flag: Flag,
) {
  for (const { type, attempt } of heard) {
    const connection = `${session} ${attempt}`
    const code = table.rejected.get(connection) ?? (type === 'ended' && table.evicted.get(connection))
    if (code) flag(SEAT, `heard ${type} on connection ${attempt}, which should have been closed with ${code}`)
  }
  const deserved = refused === table.barred.get(session) || (refused === 'kicked' && table.kicked.has(player))
  if (refused && !deserved)
    flag(refused === 'replaced' ? SEAT : 'every battle ends', `was turned away with ${refused}`)
}

function checkNothingMissed(
  { player, session, heard, sent, stayed, refused }: Transcript,
  { ruling }: Truth,
  flag: Flag,
) {
  if (!stayed || refused) return
  const wasTold = (type: string) => heard.some((message) => message.type === type)
  if (!wasTold('ended')) flag('every battle ends', 'waited, and never heard the end')
  // A session that comes back after the end without a seat is told that its answers are lost.
  const { seats, kicked } = ruling.table
  const cameBack = heard.some(({ type, attempt }) => type === 'joined' && attempt > 1)
  const seatless = seats.get(player)?.session !== session || kicked.has(player)
  if ((cameBack && seatless) || ruling.outcome?.reason === 'void') return
  const acks = heard.filter((message) => message.type === 'ack')
  const [answered, asked] = [new Set(acks.map(({ seq }) => seq)).size, Object.keys(sent).length]
  if (answered < asked) flag('every battle ends', `got ${answered} answers to ${asked} actions`)
  if (acks.some(({ result }) => result) && ruling.owedTo(player).length > 0 && !wasTold('granted'))
    flag('exactly once', 'waited, and never heard of a grant')
}
