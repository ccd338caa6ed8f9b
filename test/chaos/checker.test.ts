import { expect, test } from 'vitest'
import { check } from './checker/check.js'

/** A run small enough to follow by eye: Bob and then Ann hit a boss of 150 HP for 100, and Ann buys something. */
function honestRun() {
  const outcome = () => ({ reason: 'killed', winner: 'ann', winningTeam: null })
  const gems = (amount) => [{ item: 'gem', amount }]
  const transcript = (player, damage, items) => ({
    ...{ player, lastSeqSent: 1, stayed: true },
    heard: [
      { type: 'joined', lastSeq: 0, heardBefore: 0 },
      { type: 'ack', seq: 1, result: { damage } },
      { type: 'ended', outcome: outcome() },
      { type: 'granted', items },
    ],
  })
  const segment = (position, player) => {
    const commands = [
      ['join', player, 1, { session: 's', attempt: 1 }],
      ['act', player, 1, 1],
    ]
    return { battle_id: 'b', position, body: JSON.stringify({ batches: [[player, 1, 5, commands]] }) }
  }
  const row = (player_id, entry, amount, source_kind, source_id) => ({
    ...{ player_id, entry, item: 'gem', amount },
    ...{ source_kind, source_id, shard: 0 },
  })
  const battle = {
    id: 'b',
    request: { config: { hp: 150, durationMs: 9000, rewards: { winner: gems(10), participation: gems(1) } } },
    attacks: { ann: 100, bob: 100 },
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
    ...{ battles: [battle], postings: [spend], reversals: [], guildSteps: [] },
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
  ['a hit that nobody sent', ({ ann }) => ann.lastSeqSent--, /^nothing shown.*sent 0 actions/],
  [
    'a key with two answers',
    ({ spend }) => spend.replies[1].body.entries.pop(),
    /^nothing shown.*k of ann was answered/,
  ],
  ['a receipt for another row', ({ stored }) => stored.ledger[2].entry++, /^nothing shown.*has the receipt/],
  ['an action never answered', ({ ann }) => ann.lastSeqSent++, /^every battle ends.*1 answers to 2/],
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
