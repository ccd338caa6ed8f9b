import { setTimeout as sleep } from 'node:timers/promises'
import type { Backend } from './backend.js'
import { EVENT, PLAYERS } from './cast.js'
import type { GuildStep, Item, Posting, Reversal, RunRecord } from './checker/record.js'
import { type Dice, diceFor } from './dice.js'

/** They fight in battles too, so calls race with deliveries as well as with each other. */
const CUSTOMERS = PLAYERS.slice(0, 20)
const ITEMS = ['coin', 'gem']
/** This many try for each pair of guilds, most of them for the first, which therefore fills up. */
const APPLICANTS = 120

/** The rest of a studio's backend: it grants, spends and reverses, moves players between guilds, and reads rankings. */
export function createClerks(call: Backend, seed: number) {
  const record: Pick<RunRecord, 'postings' | 'reversals' | 'guildSteps' | 'totalsShown'> = {
    postings: [],
    reversals: [],
    guildSteps: [],
    totalsShown: { players: {}, guilds: {} },
  }
  const founded = new Map<string, Promise<unknown>>()
  let applicants = 0

  /** Half the time, twice at once and so on two nodes. */
  async function send(dice: Dice, { replies }: Posting | Reversal, ...request: Parameters<Backend>) {
    const once = async () => replies.push(await call(...request))
    await Promise.all([once(), dice.chance(0.5) && once()])
  }

  function newPosting(player: string, spend: Item[], grant: Item[]): Posting {
    const kind = spend.length === 0 ? 'grant' : grant.length === 0 ? 'spend' : 'exchange'
    const posting = { player, key: `key-${record.postings.length}`, kind, spend, grant, replies: [] }
    record.postings.push(posting)
    return posting
  }

  function post(dice: Dice, posting: Posting) {
    const { player, key, kind, spend, grant } = posting
    const body = kind === 'exchange' ? { spend, grant } : { items: [...spend, ...grant] }
    return send(dice, posting, 'POST', `/v1/players/${player}/${kind}s`, body, { 'idempotency-key': key })
  }

  async function reverseTwice(dice: Dice, { player, replies }: Posting) {
    const entry = replies[0].body.entries?.[0].entry
    if (!entry) return
    const reversal = { player, entry, replies: [] }
    record.reversals.push(reversal)
    const path = `/v1/players/${player}/ledger/${entry}/reversal`
    for (let round = 0; round < 2; round++) await send(dice, reversal, 'PUT', path, { reason: 'a mistake' })
  }

  /** So that even the shortest run has a spend that is given back. */
  async function refundOnce(dice: Dice) {
    const ticket = [{ item: 'ticket', amount: 1 }]
    await post(dice, newPosting(CUSTOMERS[0], [], ticket))
    const spend = newPosting(CUSTOMERS[0], ticket, [])
    await post(dice, spend)
    await reverseTwice(dice, spend)
  }

  async function keepBooks(dice: Dice) {
    const some = () => [{ item: dice.pick(ITEMS), amount: dice.between(1, 400) }]
    const [spend, grant] = dice.pick([
      [some(), []],
      [[], some()],
      [some(), some()],
    ])
    // An old key comes back after Redis has lost its reply.
    const posting = dice.chance(0.3)
      ? dice.pick(record.postings)
      : newPosting(dice.pick(CUSTOMERS), spend, grant)
    await post(dice, posting)
    if (dice.chance(0.25)) await reverseTwice(dice, posting)
  }

  async function moveMember(dice: Dice) {
    const index = applicants++
    const player = PLAYERS[index] ?? `recruit-${index}`
    const pair = ['a', 'b'].map((letter) => `guild-${Math.floor(index / APPLICANTS)}${letter}`)
    for (const guild of pair)
      if (!founded.has(guild)) founded.set(guild, call('PUT', `/v1/guilds/${guild}`, {}))
    await Promise.all(pair.map((guild) => founded.get(guild)))
    const [first, second] = dice.chance(0.85) ? pair : pair.toReversed()
    const moves = [
      ['join', first],
      ['join', second],
      ['leave', first],
      ['join', second],
      ['leave', second],
    ]
    for (const [move, guild] of moves.slice(0, dice.pick([1, 2, 2, 2, 3, 4, 5]))) {
      const step = { player, guild, move } as GuildStep
      record.guildSteps.push(step)
      step.reply = await call(move === 'join' ? 'PUT' : 'DELETE', `/v1/guilds/${guild}/members/${player}`)
      // A frozen node could still carry the earlier try out, and undo whatever came next.
      if (step.reply.sentBefore) return
    }
  }

  async function readRanking(dice: Dice) {
    const board = dice.pick(['players', 'guilds'] as const)
    const { body } = await call('GET', `/v1/events/${EVENT}/rankings/${board}?limit=20`)
    const shown = record.totalsShown[board]
    for (const { id, total } of body.ranks) shown[id] = Math.max(shown[id] ?? 0, total)
  }

  const jobs = [keepBooks, keepBooks, keepBooks, moveMember, moveMember, moveMember, readRanking]
  async function work(goOn: () => boolean) {
    const repeat = async (job, index: number) => {
      const dice = diceFor(seed, `clerk ${index}`)
      while (goOn()) {
        await job(dice)
        await sleep(dice.between(100, 700))
      }
    }
    await Promise.all([refundOnce(diceFor(seed, 'refund')), ...jobs.map(repeat)])
  }
  return { record, work }
}
