import { setTimeout as sleep } from 'node:timers/promises'
import { type Backend, createBackend } from './backend.js'
import type { DeskRecord, RewardTable } from './checker/desk.js'
import type { Reply } from './checker/record.js'
import { createFighter } from './fight.js'
import { loseReply } from './lost-replies.js'
import type { Rig } from './rig.js'

const PLAYERS = ['desk-ann', 'desk-bob', 'desk-cy', 'desk-dee', 'desk-eve', 'desk-fay']
const [SPENDER, ERASED, FINISHER] = PLAYERS
const [EARLY, LATE] = [
  { id: 'desk-early', winner: SPENDER },
  { id: 'desk-late', winner: FINISHER },
]
/** Only the winner's hit can kill, however often a lost ack has the others strike again. */
const HP = 100_000
const WRONG: RewardTable = {
  winner: { item: 'gem', amount: 1000 },
  participation: { item: 'coin', amount: 2 },
}
const RIGHT: RewardTable = {
  winner: { item: 'gem', amount: 100 },
  participation: { item: 'coin', amount: 20 },
}
/** So much that the correction can't take all that it should. */
const SPENT = { player: SPENDER, item: 'gem', amount: 950 }
const GIFTS = PLAYERS.map((player, at) => ({ player, item: 'potion', amount: at + 1 }))
/** What a node sends to MySQL for each, and whether that is in a transaction. */
const SIGNS = {
  key: [/insert into `lasthit_staff_keys`/, false],
  correction: [/insert into `lasthit_corrected_items`/, true],
  gift: [/insert into `lasthit_ledger`.*?'compensation'/, true],
} as const
/** An erasure takes seconds to answer. */
const TIMEOUT_MS = 30_000

const csv = (name: string, rows: unknown[][]) => ({
  name: `${name}.csv`,
  base64: Buffer.from(rows.join('\n')).toString('base64'),
})

function bodyOf({ status, body }: Reply) {
  if (status >= 300) throw new Error(`The desk was refused: ${JSON.stringify(body)}`)
  return body
}

/** A member of staff who mends a mistake beside the other battles, for players of their own. */
export function createDesk(rig: Rig, call: Backend, signal: AbortSignal, say: (line: string) => void) {
  const names = Object.fromEntries(PLAYERS.map((player) => [player, `Real Name of ${player.slice(5)}`]))
  const record: DeskRecord = {
    ...{
      names,
      erased: ERASED,
      raids: [EARLY, LATE],
      wrong: WRONG,
      right: RIGHT,
      spent: SPENT,
      gifts: GIFTS,
    },
    ...{ changes: [], lostReplies: [], afterRevoking: [], inventories: {}, finished: false },
  }
  const fight = createFighter(rig, signal, (player) => names[player])
  const patiently = createBackend(rig, signal, TIMEOUT_MS)
  const asStaff: Backend = (method, path, body, headers) =>
    patiently(method, path, body, { authorization: `Bearer ${record.staff.key}`, ...headers })
  const ask = async (method: string, path: string, body?: object) => bodyOf(await asStaff(method, path, body))

  /** Each has a reason of its own, by which the checker finds it in the log. */
  async function change(method: string, path: string, body?: object, by = record.staff.name) {
    const reason = `desk change ${record.changes.length}`
    record.changes.push({ by, path, reason })
    const send = by === record.staff?.name ? asStaff : call
    return send(method, path, body, { 'lasthit-reason': reason })
  }
  const changeAsAdmin = (method: string, path: string, body?: object) =>
    change(method, path, body, 'LASTHIT_API_KEY')

  async function poll(path: string, isDone) {
    for (; ; await sleep(500)) {
      const body = await ask('GET', path)
      if (isDone(body)) return body
    }
  }

  /** A key whose reply was lost is never shown again, so it is revoked and another is made. */
  async function makeKey() {
    for (let turn = 0; !record.staff; turn++) {
      const name = `desk-staff-${turn}`
      const reply = await changeAsAdmin('POST', '/v1/staff-keys', { name, role: 'admin' })
      if (reply.sentBefore && reply.body.error?.code === 'staff_key_exists')
        bodyOf(await changeAsAdmin('DELETE', `/v1/staff-keys/${name}`))
      else record.staff = { name, key: bodyOf(reply).key }
    }
  }

  async function publish(table: RewardTable): Promise<number> {
    const files = [
      csv('bosses', [
        [
          'id',
          'hp',
          'variance',
          'critChance',
          'cooldownMs',
          'durationMs',
          'rewards.winner',
          'rewards.participation',
        ],
        ['desk-boss', HP, 0, 0, 0, 86_400_000, 'winner', 'participation'],
      ]),
      csv('rewards', [
        ['id', 'item', 'amount'],
        ...Object.entries(table).map(([tier, { item, amount }]) => [tier, item, amount]),
      ]),
    ]
    const { from, digest } = await ask('POST', '/v1/catalog/preview', { files })
    return bodyOf(await change('POST', '/v1/catalog/revisions', { files, from, digest })).revision
  }

  async function openRaid({ id, winner }: typeof EARLY) {
    bodyOf(await change('PUT', `/v1/battles/${id}`, { catalog: 'desk-boss' }))
    await Promise.all(PLAYERS.map((player) => player === winner || fight(id, player, 10, 1)))
  }

  async function winAndSpend() {
    const { player, ...spent } = SPENT
    await fight(EARLY.id, EARLY.winner, HP, 1)
    await poll(`/v1/players/${player}/inventory`, ({ items }) => items.length > 0)
    const headers = { 'idempotency-key': 'desk-spend' }
    bodyOf(await call('POST', `/v1/players/${player}/spends`, { items: [spent] }, headers))
  }

  /** The late raid is still open when this starts. */
  async function correct(wrong: number, right: number) {
    const revision = `/v1/catalog/revisions/${wrong}`
    const { number } = await ask('GET', `${revision}/correction-preview?right=${right}`)
    const path = `${revision}/corrections/${number}`
    bodyOf(await change('PUT', path, { right, reason: 'mistyped' }))
    await fight(LATE.id, LATE.winner, HP, 1)
    await poll(path, ({ status }) => status === 'done')
  }

  /** A run that a fault leaves incomplete is sent again. */
  async function payGifts() {
    const batch = '/v1/compensations/desk-gifts'
    const file = csv('gifts', [Object.keys(GIFTS[0]), ...GIFTS.map(Object.values)])
    const { digest } = await ask('POST', `${batch}/preview`, { file })
    for (let status = ''; status !== 'paid'; ) {
      bodyOf(await change('POST', `${batch}/runs`, { file, digest }))
      status = (await poll(`${batch}/runs/${digest}`, (run) => run.status !== 'paying')).status
    }
  }

  async function erase() {
    const path = `/v1/players/${ERASED}/erasure`
    bodyOf(await change('POST', path, { reason: 'on request' }))
    await poll(path, ({ status }) => status === 'erased')
  }

  /** Then the key tries a grant as often as there are nodes, which take turns. */
  async function revoke() {
    bodyOf(await changeAsAdmin('DELETE', `/v1/staff-keys/${record.staff.name}`))
    const grant = { items: [{ item: 'crown', amount: 1 }], reason: 'after revoking' }
    for (const { name } of rig.nodes) {
      const reply = await asStaff('POST', `/v1/players/${SPENDER}/grants`, grant, { 'idempotency-key': name })
      record.afterRevoking.push(reply.status)
    }
  }

  async function mendMistake() {
    await makeKey()
    const wrong = await publish(WRONG)
    await Promise.all([openRaid(EARLY).then(winAndSpend), openRaid(LATE)])
    await Promise.all([erase(), publish(RIGHT).then((right) => correct(wrong, right)), payGifts()])
    await revoke()
    for (const player of PLAYERS)
      record.inventories[player] = bodyOf(await call('GET', `/v1/players/${player}/inventory`)).items
    record.finished = true
    say('desk: finished')
  }

  async function work() {
    const over = new AbortController()
    const losses = Object.entries(SIGNS).map(async ([to, [sign, inTransaction]]) => {
      const lost = await loseReply(rig, sign, inTransaction, over.signal)
      if (lost) record.lostReplies.push({ to, ...lost })
    })
    await Promise.all([mendMistake().finally(() => over.abort()), ...losses])
  }
  return { record, work }
}

export function describeDesk(record?: DeskRecord) {
  if (!record) return 'No desk'
  const lost = record.lostReplies.map(({ to }) => to).join(', ') || 'nothing'
  return `A desk with ${record.changes.length} changes, and replies lost to: ${lost}`
}
