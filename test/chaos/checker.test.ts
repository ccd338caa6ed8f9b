import { expect, test } from 'vitest'
import { check } from './checker/check.js'
import { eventfulRun, voidedRun } from './sample-runs.js'

/** A run small enough to follow by eye: Bob and then Ann hit a boss of 150 HP for 100, and Ann buys something. */
function honestRun() {
  const outcome = () => ({ reason: 'killed', winner: 'ann', winningTeam: null })
  const gems = (amount) => [{ item: 'gem', amount }]
  const transcript = (player, damage, items) => ({
    ...{ player, session: player, sent: { 1: { type: 'attack' } }, stayed: true },
    heard: [
      { type: 'joined', lastSeq: 0, heardBefore: 0 },
      { type: 'ack', seq: 1, result: { damage, critical: false, readyAtMs: 5 } },
      { type: 'ended', outcome: outcome() },
      { type: 'granted', items },
    ],
  })
  const segment = (position, player) => {
    const commands = [
      ['join', player, 1, { session: player, attempt: 1 }],
      ['act', player, 1, 1, { type: 'attack' }],
    ]
    return { battle_id: 'b', position, body: JSON.stringify({ batches: [[player, 1, 5, commands]] }) }
  }
  const row = (player_id, entry, amount, source_kind, source_id) => ({
    ...{ player_id, entry, item: 'gem', amount },
    ...{ source_kind, source_id, shard: 0 },
  })
  const battle = {
    id: 'b',
    request: {
      config: {
        hp: 150,
        durationMs: 9000,
        cooldownMs: 0,
        rewards: { winner: gems(10), participation: gems(1) },
      },
    },
    stats: { ann: { attack: 100, hp: 1 }, bob: { attack: 100, hp: 1 } },
    orders: [],
    releasesMet: [],
    created: true,
    transcripts: [transcript('ann', 50, [...gems(10), ...gems(1)]), transcript('bob', 100, gems(1))],
    views: [{ position: 1, hp: [50] }],
    outcomes: [outcome()],
  }
  const receipt = () => ({ status: 200, body: { entries: [{ entry: 3, item: 'gem', amount: -4 }] } })
  const spend = {
    player: 'ann',
    key: 'k',
    kind: 'spend',
    spend: gems(4),
    grant: [],
    replies: [receipt(), receipt()],
  }
  const totals = [
    ['bob', 100],
    ['ann', 50],
  ]
  const record = {
    ...{ battles: [battle], troubles: [], postings: [spend], reversals: [], guildSteps: [] },
    totalsShown: { players: {}, guilds: {} },
    inventories: { ann: gems(7), bob: gems(1) },
    boards: { players: totals.map(([id, total], at) => ({ rank: at + 1, id, total })), guilds: [] },
  }
  const stored = {
    battles: [{ id: 'b', created_at: 0, status: 'ended', outcome: JSON.stringify(outcome()) }],
    segments: [segment(1, 'bob'), segment(2, 'ann')],
    outcomes: [{ battle_id: 'b', closed_at: 6, verdict: JSON.stringify({ outcome: outcome() }) }],
    results: totals.map(([player_id, contribution]) => ({
      battle_id: 'b',
      player_id,
      contribution,
      team: null,
      guild: null,
    })),
    ledger: [
      row('ann', 1, 10, 'battle', 'b'),
      row('ann', 2, 1, 'battle', 'b'),
      row('ann', 3, -4, 'spend', 'k'),
      row('bob', 1, 1, 'battle', 'b'),
    ],
    balances: [row('ann', 0, 7), row('bob', 0, 1)],
    player_totals: totals.map(([player_id, total]) => ({ player_id, total })),
    ...{ guild_members: [], guild_pointers: [], guild_totals: [], prepared: [] },
  }
  return { record, stored, battle, spend, ann: battle.transcripts[0] }
}

const findings = ({ record, stored }) =>
  check(record, stored).map(({ guarantee, what }) => `${guarantee}: ${what}`)

test('the checker passes an honest run', () => {
  expect(findings(honestRun())).toEqual([])
})

// Each must set off one check in particular. The forgeries of chaos.test.ts, on a real run, cover the others.
test.each([
  [
    'an API that names another winner',
    ({ battle }) => (battle.outcomes[0].winner = 'bob'),
    /^one outcome.*the API gives/,
  ],
  [
    'a log in which another struck last',
    ({ stored }) => stored.segments.map((row) => (row.position = 3 - row.position)),
    /^the first lethal.*its log says/,
  ],
  [
    'an early time-out',
    ({ stored }) => (stored.outcomes[0].verdict = '{"outcome":{"reason":"timeout"}}'),
    /^the first lethal.*early/,
  ],
  [
    'a result stored twice',
    ({ stored }) => stored.results.push(stored.results[0]),
    /^exactly once.*has results/,
  ],
  [
    'a grant from no battle',
    ({ stored }) => (stored.ledger[0].source_id = 'x'),
    /^exactly once.*nobody created/,
  ],
  ['an entry from no call', ({ record }) => record.postings.pop(), /^exactly once.*nobody asked/],
  ['a grant that was misreported', ({ ann }) => ann.heard[3].items.pop(), /^exactly once.*was told of/],
  ['a grant never announced', ({ ann }) => ann.heard.pop(), /^exactly once.*never heard of a grant/],
  ['books on two shards', ({ stored }) => stored.ledger[0].shard++, /^exactly once.*more than one shard/],
  ['a battle that was forgotten', ({ stored }) => stored.battles.pop(), /^nothing shown.*on no shard/],
  ['a fork', ({ stored }) => stored.segments.push(stored.segments[1]), /^nothing shown.*fork/],
  [
    'a resend with a new answer',
    ({ ann }) => ann.heard.push({ type: 'ack', seq: 1, error: { code: 'battle_over' } }),
    /^nothing shown.*ann was answered/,
  ],
  [
    'a rejoin that forgets an ack',
    ({ ann }) => ann.heard.push({ type: 'joined', lastSeq: 0, heardBefore: 2 }),
    /^nothing shown.*rejoined/,
  ],
  ['a hit that nobody sent', ({ ann }) => (ann.sent = {}), /^nothing shown.*sent undefined as seq 1/],
  [
    'a key with two answers',
    ({ spend }) => spend.replies[1].body.entries.pop(),
    /^nothing shown.*k of ann was answered/,
  ],
  ['a receipt for another row', ({ stored }) => stored.ledger[2].entry++, /^nothing shown.*has the receipt/],
  [
    'an action never answered',
    ({ ann }) => (ann.sent[2] = { type: 'attack' }),
    /^every battle ends.*1 answers to 2/,
  ],
  [
    'an ending never announced',
    ({ ann }) => ann.heard.splice(2, 1),
    /^every battle ends.*never heard the end/,
  ],
  ['a player turned away', ({ ann }) => (ann.refused = 'bad_seq'), /^every battle ends.*turned away/],
  ['a balance that was once below zero', ({ stored }) => (stored.ledger[2].entry = 0), /^the books.*had -4/],
  [
    'an inventory that is off by one',
    ({ record }) => record.inventories.ann[0].amount++,
    /^the books.*by the inventory/,
  ],
  [
    'a branch left prepared',
    ({ stored }) => stored.prepared.push({ shard: 0, data: 'x' }),
    /^guilds agree.*prepared/,
  ],
  ['a total that fell', ({ record }) => (record.totalsShown.players.ann = 51), /^rankings.*once shown/],
  ['a board out of order', ({ record }) => record.boards.players.reverse(), /^rankings.*out of order/],
])('the checker finds %s', (_, forge, finding) => {
  const run = honestRun()
  forge(run)
  expect(findings(run)).toContainEqual(expect.stringMatching(finding))
})

test.each([
  ['skills, orders, an outage, a loop and a second device', eventfulRun],
  ['a void of a log that changed rules wrote', voidedRun],
])('the checker passes an honest run with %s', (_, honest) => {
  expect(findings(honest())).toEqual([])
})

const ack = (transcript, seq) => transcript.heard.find((message) => message.seq === seq)
const refusal = (code) => ({ result: undefined, error: { code } })

test.each([
  [
    'a hit during its cooldown',
    ({ phone }) => Object.assign(ack(phone, 2), ack(phone, 1), { seq: 2, error: undefined }),
    /seq 2.*log says "cooldown"/,
  ],
  [
    'a cooldown that had passed',
    ({ tablet }) => Object.assign(ack(tablet, 5), refusal('cooldown')),
    /told "cooldown" for seq 5/,
  ],
  [
    'a buff and a debuff that did nothing',
    ({ bob }) => (ack(bob, 6).result.damage = 100),
    /log says {"damage":175/,
  ],
  [
    'a buff that outlasts its time',
    ({ tablet }) => (ack(tablet, 5).result.damage = 150),
    /log says {"damage":100/,
  ],
  ['a heal past full HP', ({ bob }) => (ack(bob, 4).result.restored = 500), /log says.*"restored":400/],
  [
    'a revival of the wrong player',
    ({ bob }) => (ack(bob, 3).result.target = 'ann'),
    /log says {"target":"cat"/,
  ],
  [
    'an action by a fallen player',
    ({ cat }) => Object.assign(ack(cat, 2), refusal('cooldown')),
    /log says "knocked_out"/,
  ],
  [
    'an action during a pause',
    ({ phone }) => Object.assign(ack(phone, 3), refusal('cooldown')),
    /log says "paused"/,
  ],
  [
    'a clock that ran through a pause',
    ({ bob }) => (ack(bob, 1).result.readyAtMs += 1000),
    /log says.*"readyAtMs":1100/,
  ],
  [
    'a clock that ran through an outage',
    ({ edit }) => edit('"outages":[[2000,5000,"redis"],[4000,6000,"mysql"]],', ''),
    /^the first lethal.*log says {"reason":"timeout"/,
  ],
  [
    'an outage while all was well',
    ({ record }) => (record.troubles = []),
    /^every battle ends.*stopped its clock for 4000 ms/,
  ],
  [
    'an outage far longer than its cause',
    ({ record }) => (record.troubles = [{ from: 2000, until: 2500 }]),
    /^every battle ends.*stopped its clock for 1500 ms/,
  ],
  [
    'a time-out that gave nothing back for an outage',
    ({ stored }) =>
      Object.assign(stored.outcomes[0], { verdict: '{"outcome":{"reason":"timeout"}}', closed_at: 3000 }),
    /timed out 4000 ms early/,
  ],
  [
    'an extension that is not in the log',
    ({ edit }) => edit('"byMs":1000', '"byMs":1'),
    /^the first lethal.*log says {"reason":"timeout"/,
  ],
  ['an order that nobody gave', ({ battle }) => battle.orders.pop(), /^exactly once.*nobody gave/],
  [
    'an obeyed order that was reported as refused',
    ({ battle }) => (battle.orders[0].reply.body = { error: { code: 'battle_over' } }),
    /answered battle_over.*log says obeyed/,
  ],
  [
    'a cancel that was confirmed and ignored',
    ({ battle }) => battle.orders.push({ order: { kind: 'cancel', reason: 'x' }, reply: { body: {} } }),
    /answered obeyed.*cancel.*log says battle_over/,
  ],
  [
    'a cancelled battle that paid',
    ({ edit }) => edit('"kind":"kick"', '"kind":"cancel"'),
    /^exactly once.*owes bob nothing/,
  ],
  [
    'a kicked player who was paid',
    ({ stored }) => stored.ledger.push({ ...stored.ledger[0], player_id: 'cat' }),
    /^exactly once.*owes cat nothing/,
  ],
  ['a kicked player with a rank', ({ stored }) => (stored.results[2].place = 3), /^rankings.*ranks cat/],
  [
    'a kicked player with a score',
    ({ stored }) => (stored.results[2].contribution = 100),
    /^rankings.*ranks cat/,
  ],
  [
    'a kicked player who stayed connected',
    ({ cat, bob }) => cat.heard.push(bob.heard.at(-2)),
    /^the device.*cat heard ended.*closed with kicked/,
  ],
  ['a kick that nobody ordered', ({ bob }) => (bob.refused = 'kicked'), /bob was turned away with kicked/],
  [
    'a session that got another’s answer',
    ({ phone, tablet }) => phone.heard.push(ack(tablet, 4)),
    /^the device.*seq 4, which another session used/,
  ],
  [
    'a replaced session that got back in',
    ({ phone }) => phone.heard.push({ type: 'joined', lastSeq: 3, attempt: 2 }),
    /^the device.*heard joined on connection 2.*closed with replaced/,
  ],
  [
    'a replaced session that was never told',
    ({ phone, bob }) => phone.heard.push(bob.heard.at(-2)),
    /^the device.*ann heard ended.*closed with replaced/,
  ],
  [
    'the device in use being turned out',
    ({ tablet }) => (tablet.refused = 'replaced'),
    /^the device.*turned away with replaced/,
  ],
  [
    'a resumed session that lost an answer',
    ({ tablet }) => {
      tablet.heard.push({ type: 'joined', lastSeq: 6, attempt: 2 })
      tablet.sent[7] = { type: 'attack' }
    },
    /^every battle ends.*ann got 3 answers to 4/,
  ],
  [
    'a loop that was answered',
    ({ bob }) => Object.assign(ack(bob, 5), refusal('bad_action')),
    /log says "rule_error"/,
  ],
  [
    'a sound action that was taken for a loop',
    ({ edit }) => edit('"threw":[2]', '"threw":[1,2]'),
    /^the first lethal.*blames the rules for.*heal/,
  ],
])('in an eventful run the checker finds %s', (_, forge, finding) => {
  const run = eventfulRun()
  forge(run)
  expect(findings(run)).toContainEqual(expect.stringMatching(finding))
})

test.each([
  [
    'other damage where no rules were changed',
    ({ battle }) => (battle.releasesMet = ['mended']),
    /log says {"damage":100/,
  ],
  [
    'answers from both sets of rules',
    ({ ann }) => (ack(ann, 2).result.damage = 100),
    /^nothing shown.*ann was told/,
  ],
  [
    'a void of a log that the right rules agree with',
    ({ ann }) => {
      for (const seq of [1, 2]) ack(ann, seq).result.damage = 100
    },
    /^every battle ends.*had to be voided/,
  ],
  [
    'a void that is not in the log',
    ({ stored }) => stored.segments.pop(),
    /^the first lethal.*ended as.*void/,
  ],
  [
    'a void that paid',
    ({ stored }) =>
      stored.ledger.push({ player_id: 'ann', item: 'gem', amount: 1, source_kind: 'battle', source_id: 'b' }),
    /^exactly once.*owes ann nothing/,
  ],
])('in a run with changed rules the checker finds %s', (_, forge, finding) => {
  const run = voidedRun()
  forge(run)
  expect(findings(run)).toContainEqual(expect.stringMatching(finding))
})
