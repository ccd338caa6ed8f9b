// Runs of one battle, with every answer written out, for tests of the checker to falsify.

const gems = (amount) => [{ item: 'gem', amount }]
const hit = (damage, readyAtMs) => ({ result: { damage, critical: false, readyAtMs } })
const help = (target, restored, readyAtMs) => ({ result: { target, restored, readyAtMs } })
const refusal = (code) => ({ error: { code } })

/** A client, whose methods return a command for the log and note what the client hears for it. */
function client(player, session, link) {
  const transcript = { player, session, heard: [], sent: {}, stayed: true }
  const hear = (message) => transcript.heard.push({ ...message, attempt: 1 })
  return {
    transcript,
    hear,
    join(lastSeq = 0) {
      hear({ type: 'joined', lastSeq, heardBefore: 0 })
      return ['join', player, link, { session, attempt: 1 }]
    },
    act(seq, type, answer) {
      transcript.sent[seq] = { type }
      hear({ type: 'ack', seq, ...answer })
      return ['act', player, link, seq, { type }]
    },
  }
}

/** `log` has a stamp, commands and other fields for each segment. `results` has a player's contribution and gems. */
function runOf(battle, log, outcome, results) {
  const segments = log.map(([stamp, commands, fields], at) => ({
    ...{ battle_id: 'b', position: at + 1 },
    body: JSON.stringify({ format: 2, ...fields, batches: [['node', at + 1, stamp, commands]] }),
  }))
  const paid = results.filter(([, , items]) => items.length > 0)
  const held = paid.map(([player_id, , items]) => ({
    ...{ player_id, item: 'gem' },
    amount: items.reduce((sum, { amount }) => sum + amount, 0),
  }))
  const record = {
    battles: [Object.assign(battle, { id: 'b', created: true, views: [], outcomes: [outcome] })],
    ...{ troubles: [], postings: [], reversals: [], guildSteps: [] },
    totalsShown: { players: {}, guilds: {} },
    inventories: Object.fromEntries(held.map(({ player_id, amount }) => [player_id, gems(amount)])),
    boards: { players: paid.map(([id, total], at) => ({ rank: at + 1, id, total })), guilds: [] },
  }
  const stored = {
    battles: [{ id: 'b', created_at: 0, status: 'ended', outcome: JSON.stringify(outcome) }],
    segments,
    outcomes: [{ battle_id: 'b', closed_at: log.at(-1)[0], verdict: JSON.stringify({ outcome }) }],
    results: results.map(([player_id, contribution], at) => ({
      ...{ battle_id: 'b', player_id, contribution, team: null, guild: null },
      place: contribution > 0 ? at + 1 : null,
    })),
    ledger: paid.flatMap(([player_id, , items]) =>
      items.map((item, at) => ({ player_id, entry: at + 1, ...item, source_kind: 'battle', source_id: 'b' })),
    ),
    balances: held,
    player_totals: paid.map(([player_id, total]) => ({ player_id, total })),
    ...{ guild_members: [], guild_pointers: [], guild_totals: [], prepared: [] },
  }
  /** Replaces text in the log. */
  const edit = (from, to) => {
    const segment = segments.find(({ body }) => body.includes(from))
    segment.body = segment.body.replace(from, to)
  }
  return { record, stored, battle, edit }
}

/** Ann wins on her tablet, 100 ms before a deadline that a pause, an extension and an outage have put off. */
export function eventfulRun() {
  const [phone, tablet] = [client('ann', 'phone', 1), client('ann', 'tablet', 4)]
  const [bob, cat] = [client('bob', 'bob', 2), client('cat', 'cat', 3)]
  const orders = []
  const order = (kind, fields = {}) => {
    orders.push({ order: { kind, reason: kind, ...fields }, reply: { status: 200, body: {} } })
    return ['order', kind, 0, orders.at(-1).order]
  }
  const boost = { durationMs: 500, cooldownMs: 1000, contribution: 30 }
  const config = {
    ...{ hp: 500, durationMs: 1000, cooldownMs: 100, knockOutMs: 5000 },
    skills: {
      heal: { amount: 500, cooldownMs: 1000 },
      revive: { hpPercent: 50, cooldownMs: 1000 },
      buff: { ...boost, percent: 50 },
      debuff: { ...boost, percent: 25 },
    },
    phases: [{ hpPercent: 60, blast: 400 }],
    rewards: { winner: gems(10), participation: gems(1), consolation: [] },
  }
  const log = [
    [0, [phone.join(), bob.join(), cat.join(), cat.act(1, 'attack', hit(100, 100))]],
    // This hit sets off the blast, which knocks Cat out.
    [50, [phone.act(1, 'attack', hit(100, 150)), phone.act(2, 'attack', refusal('cooldown'))]],
    [100, [cat.act(2, 'attack', refusal('knocked_out')), order('pause')]],
    [1100, [phone.act(3, 'attack', refusal('paused')), order('extend', { byMs: 1000 }), order('resume')]],
    [1100, [bob.act(1, 'debuff', { result: { readyAtMs: 1100 } }), bob.act(2, 'buff', help('bob', 0, 1100))]],
    [
      1200,
      [
        bob.act(3, 'revive', help('cat', 100, 1200)),
        bob.act(4, 'heal', help('bob', 400, 1200)),
        bob.act(5, 'loop', refusal('rule_error')),
      ],
      { threw: [2] },
    ],
    [
      1300,
      [
        tablet.join(3),
        ['join', 'ann', 5, { session: 'phone', attempt: 2 }],
        order('kick', { player: 'cat' }),
      ],
    ],
    [1400, [bob.act(6, 'attack', hit(175, 500)), tablet.act(4, 'buff', help('ann', 0, 1400))]],
    [
      6100,
      [tablet.act(5, 'attack', hit(100, 1200))],
      {
        outages: [
          [2000, 5000, 'redis'],
          [4000, 6000, 'mysql'],
        ],
      },
    ],
    [6900, [tablet.act(6, 'attack', hit(25, 2000))]],
  ]
  const outcome = { reason: 'killed', winner: 'ann', winningTeam: null }
  const results = [
    ['bob', 735, gems(1)],
    ['ann', 255, [...gems(10), ...gems(1)]],
    ['cat', 0, []],
  ]
  for (const [at, { hear }] of [bob, tablet].entries()) {
    hear({ type: 'ended', outcome })
    hear({ type: 'granted', items: results[at][2] })
  }
  phone.transcript.refused = 'replaced'
  cat.transcript.refused = 'kicked'
  const clients = Object.fromEntries(
    Object.entries({ phone, tablet, bob, cat }).map(([name, { transcript }]) => [name, transcript]),
  )
  const stats = {
    ann: { attack: 100, hp: 900 },
    bob: { attack: 100, hp: 900 },
    cat: { attack: 100, hp: 200 },
  }
  const battle = { request: { config }, stats, orders, releasesMet: [], transcripts: Object.values(clients) }
  const run = runOf(battle, log, outcome, results)
  run.record.troubles.push({ from: 2000, until: 6000 })
  return { ...run, ...clients }
}

/** Rules that double all damage answer Ann twice. They are then rolled back, and the operator voids the battle. */
export function voidedRun() {
  const ann = client('ann', 'phone', 1)
  const outcome = { reason: 'void', winner: null, winningTeam: null }
  const log = [
    [10, [ann.join(), ann.act(1, 'attack', hit(200, 10)), ann.act(2, 'attack', hit(200, 10))]],
    [60_000, [['order', 'x', 0, { kind: 'void', reason: 'no rules fit' }]]],
  ]
  ann.hear({ type: 'ended', outcome })
  const battle = {
    request: { config: { hp: 1000, durationMs: 9000, cooldownMs: 0 } },
    stats: { ann: { attack: 100, hp: 100 } },
    ...{ orders: [], transcripts: [ann.transcript], releasesMet: ['changed'] },
  }
  return { ...runOf(battle, log, outcome, []), ann: ann.transcript }
}
