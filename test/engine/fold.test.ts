import { describe, expect, it } from 'vitest'
import { Fold } from '../../src/engine/fold.js'
import { PRESENCE_MS } from '../../src/engine/presence.js'
import { MAX_DURATION_MS, MAX_IN_FLIGHT } from '../../src/protocol/limits.js'
import { createRaid, defineRules, raid, refuse, z } from '../../src/rules/index.js'
import { newFold, segmentOf, write } from './script.js'

/** Rules that do as each action says, and write down what happened when. */
const puppet = defineRules({
  name: 'puppet',
  version: 1,
  config: z.object({ durationMs: z.int().default(1000), maxPlayers: z.int().default(3) }),
  action: z.looseObject({}),
  setup: () => ({ total: 0, events: [] }),
  join(state, player, stats) {
    if (stats.refuse) return refuse('unwelcome')
    state.events.push(`${player.id} joined`)
    if (stats.nan) state.total = Number.NaN
    if (stats.throw) throw new Error('join failed')
  },
  act(state, _, action, battle) {
    state.total += action.nan ? Number.NaN : 1
    if (action.timer) battle.schedule(action.timer, action.name ?? 'timer')
    if (action.note) state.events.push(`${action.note} at ${battle.nowMs}`)
    if (action.end) battle.end('done')
    const result = action.roll ? battle.random() : state.total
    if (action.throw) throw new Error('halfway')
    return action.result === 'nan' ? Number.NaN : action.result === 'long' ? 'x'.repeat(3000) : result
  },
  timer(state, { name }, battle) {
    if (name === 'bomb') throw new Error('timer failed')
    state.events.push(`${name} at ${battle.nowMs}`)
  },
  view: (state, { players }) => ({ ...state, online: players.filter((p) => p.online).map((p) => p.id) }),
  outcome: (_, __, { players }) => ({ winner: players[0].id, winningTeam: null, ranking: [] }),
  rewards: (_, { winner }) => [{ player: winner, tier: 'winner', items: [{ item: 'gem', amount: 1 }] }],
})

const join = (player, link, entrant = {}) => ['join', player, link, entrant]
const act = (seq, action = {}, link = 1, player = 'a') => ['act', player, link, seq, action]
const order = (kind, rest = {}, id = kind) => ['order', id, 9, { kind, reason: 'test', ...rest }]

/** Each reply in a few words, such as `n1 ack 2: 5` for node n, link 1. */
function tell(reply) {
  const to = `${reply.node}${reply.link}`
  if (reply.type === 'joined') return `${to} ${reply.resumed ? 'resumed' : 'joined'} at ${reply.lastSeq}`
  if (reply.type === 'dropped') return `${to} dropped: ${reply.code}`
  if (reply.type === 'obeyed') return reply.refusal ?? 'obeyed'
  const { result, error } = JSON.parse(`{${reply.answer}}`)
  return `${to} ack ${reply.seq}: ${error?.code ?? result}`
}

/** A battle that `a` has joined on link 1 of node n. */
function start(request = {}, rules = puppet) {
  const fold = newFold(rules, request)
  const apply = (stamp, commands, node = 'n') => write(fold, [[node, fold.position + 1, stamp, commands]])
  const send = (...args) => apply(...args).replies.map(tell)
  send(0, [join('a', 1, { session: 's', attempt: 2 })])
  return { fold, apply, send }
}

describe('batches', () => {
  it('count once, however often they are in the log', () => {
    const { fold } = start()
    const batch = ['n', 2, 10, [act(1)]]
    expect(fold.hasFolded('n', 2)).toBe(false)
    expect(fold.apply(segmentOf(batch, batch)).replies.map(tell)).toEqual(['n1 ack 1: 1'])
    expect(fold.apply(segmentOf(batch, ['n', 1, 10, [join('b', 2)]])).replies).toEqual([])
    expect([fold.hasFolded('n', 2), fold.hasFolded('m', 1), fold.shown.view().total]).toEqual([
      true,
      false,
      1,
    ])
  })

  it('never take time backwards', () => {
    const { fold, send } = start()
    send(500, [])
    send(200, [act(1, { note: 'late' })])
    expect(fold.shown.view().events.at(-1)).toBe('late at 500')
  })
})

describe('connections', () => {
  it('are retired by a newer join on any node, and can then neither act nor leave', () => {
    const { fold, send } = start()
    send(0, [act(1)])
    expect(send(0, [join('a', 1, { session: 's', attempt: 3 })], 'm')).toEqual([
      'n1 dropped: replaced',
      'm1 resumed at 1',
    ])
    expect(send(0, [act(2), ['leave', 'a', 1]])).toEqual([])
    expect(fold.shown.view()).toEqual({ total: 1, events: ['a joined'], online: ['a'] })
    expect(send(0, [act(2)], 'm')).toEqual(['m1 ack 2: 2'])
  })

  it('are not retired by an earlier attempt of the same session', () => {
    const { send } = start()
    expect(send(0, [join('a', 2, { session: 's', attempt: 1 }), act(1)])).toEqual([
      'n2 dropped: replaced',
      'n1 ack 1: 1',
    ])
    expect(send(0, [join('a', 3, { session: 'other', attempt: 1 })]).at(-1)).toBe('n3 joined at 1')
  })

  it('are dropped for skipping a seq', () => {
    const { fold, send } = start()
    expect(send(0, [act(2), act(1)])).toEqual(['n1 dropped: bad_seq'])
    expect(fold.shown.view()).toMatchObject({ total: 0, online: [] })
  })

  it('take no seat when the rules refuse them, and none past the cap', () => {
    const { send } = start()
    const joins = [join('x', 2, { stats: { refuse: true } }), join('b', 3), join('c', 4), join('d', 5)]
    expect(send(0, joins)).toEqual([
      'n2 dropped: unwelcome',
      'n3 joined at 0',
      'n4 joined at 0',
      'n5 dropped: battle_full',
    ])
  })

  it('show as offline once their node has gone silent', () => {
    const { fold, send } = start({ config: { durationMs: 600_000 } })
    send(3 * PRESENCE_MS - 1, [join('b', 1)], 'm')
    expect(fold.shown.view().online).toEqual(['a', 'b'])
    send(3 * PRESENCE_MS, [], 'm')
    expect(fold.shown.view().online).toEqual(['b'])
    send(4 * PRESENCE_MS, [])
    expect(fold.shown.view().online).toEqual(['a', 'b'])
    send(6 * PRESENCE_MS, [])
    expect(fold.shown.view().online).toEqual(['a'])
  })
})

describe('a resend', () => {
  it('gets the first answer for as many actions as may be in flight, also from a checkpoint', () => {
    const { fold, send } = start()
    const last = MAX_IN_FLIGHT + 8
    send(
      0,
      Array.from({ length: last }, (_, n) => act(n + 1)),
    )
    const loaded = new Fold(puppet, fold.definition, fold.save())
    const { replies } = loaded.apply(segmentOf(['n', 9, 0, [act(last, { end: true }), act(9), act(8)]]))
    expect(replies.map(tell)).toEqual([`n1 ack ${last}: ${last}`, 'n1 ack 9: 9', 'n1 dropped: bad_seq'])
    expect([loaded.shown.view().total, loaded.ended]).toEqual([last, false])
  })

  it('gets the first answer after the end, where a new action gets battle_over', () => {
    const { fold, send } = start()
    expect(send(7, [act(1, { end: true }), act(2), act(1)])).toEqual([
      'n1 ack 1: 1',
      'n1 ack 2: battle_over',
      'n1 ack 1: 1',
    ])
    const saved = fold.save()
    const late = [join('a', 5, { session: 's', attempt: 3 }), act(1, {}, 5), act(2, {}, 5), order('cancel')]
    expect(late.flatMap((command) => fold.answerAfterEnd('m', command)).map(tell)).toEqual([
      'm5 resumed at 1',
      'm5 ack 1: 1',
      'm5 ack 2: battle_over',
      'battle_over',
    ])
    expect(fold.apply(segmentOf(['n', 3, 8, [act(2)]])).replies).toEqual([])
    expect(fold.save()).toBe(saved)
    expect(fold.verdict().end).toEqual({ position: 2, stamp: 7, player: 'a', seq: 1 })
  })
})

describe('time', () => {
  it('fires timers in order, each at its own time, before a command at that time', () => {
    const { fold, send } = start()
    send(0, [
      act(1, { timer: 300, name: 'second' }),
      act(2, { timer: 300, name: 'third' }),
      act(3, { timer: 100, name: 'first' }),
    ])
    expect(fold.dueStamp).toBe(100)
    send(300, [act(4, { note: 'action' })])
    expect(fold.shown.view().events.slice(1)).toEqual([
      'first at 100',
      'second at 300',
      'third at 300',
      'action at 300',
    ])
    expect(fold.dueStamp).toBe(1000)
  })

  it('runs out before a timer or a command at the deadline', () => {
    const { fold, send } = start()
    send(999, [act(1, { timer: 1000 })])
    expect(send(1000, [act(2, { end: true })])).toEqual(['n1 ack 2: battle_over'])
    expect(fold.verdict()).toMatchObject({
      outcome: { reason: 'timeout' },
      timeMs: 1000,
      end: { player: null },
    })
    expect([fold.shown.view().events, fold.dueStamp, fold.atCheckpoint]).toEqual([['a joined'], null, true])
  })

  it('lets players into the lobby, and starts the battle on time', () => {
    const { fold, send } = start({ startsAt: new Date(5000).toISOString() })
    expect([fold.state.nowMs, fold.dueStamp]).toEqual([-5000, 5000])
    expect(send(4999, [act(1)])).toEqual(['n1 ack 1: not_started'])
    expect(send(5000, [act(1), act(2)])).toEqual(['n1 ack 1: not_started', 'n1 ack 2: 1'])
    expect(fold.dueStamp).toBe(6000)
  })
})

describe('an order', () => {
  it('to pause stops the clock, the timers and the old deadline', () => {
    const { fold, send } = start()
    send(400, [act(1, { timer: 500 }), order('pause')])
    // Only for the player to go offline, should their node fall silent.
    expect(fold.dueStamp).toBe(400 + 3 * PRESENCE_MS)
    expect(send(9000, [act(2)])).toEqual(['n1 ack 2: paused'])
    send(10_000, [order('resume')])
    expect([fold.state.nowMs, fold.dueStamp]).toEqual([400, 10_100])
    send(10_599, [])
    expect([fold.ended, fold.shown.view().events.at(-1), fold.dueStamp]).toEqual([
      false,
      'timer at 500',
      10_600,
    ])
  })

  it('to extend counts once per ID, and not past the longest battle', () => {
    const { fold, send } = start()
    const extend = order('extend', { byMs: 500 })
    expect(send(0, [extend, extend, order('extend', { byMs: MAX_DURATION_MS }, 'more')])).toEqual([
      'obeyed',
      'obeyed',
      'too_long',
    ])
    expect(fold.dueStamp).toBe(1500)
  })

  it('to kick drops the player for good', () => {
    const { fold, send } = start()
    expect(send(0, [order('kick', { player: 'a' }), act(1), join('a', 2)])).toEqual([
      'n1 dropped: kicked',
      'obeyed',
      'n2 dropped: kicked',
    ])
    expect(send(0, [order('kick', { player: 'x' }, 'other')])).toEqual(['player_not_found'])
    expect(fold.shown.view()).toMatchObject({ total: 0, online: [] })
  })

  it.each([
    ['cancel', 'cancelled'],
    ['void', 'void'],
  ])('to %s ends the battle with no winner and no reward', (kind, reason) => {
    const { fold, send } = start()
    expect(send(0, [order(kind), act(1, { end: true })])).toEqual(['obeyed', 'n1 ack 1: battle_over'])
    expect(fold.verdict()).toMatchObject({ outcome: { reason, winner: null }, awards: [] })
  })

  it('to cancel loses to an ending that is earlier in the log', () => {
    const { fold, send } = start()
    expect(send(0, [act(1, { end: true }), order('cancel')]).at(-1)).toBe('battle_over')
    expect(fold.verdict()).toMatchObject({
      outcome: { reason: 'done' },
      awards: [{ player: 'a', grants: [{ item: 'gem' }] }],
    })
  })
})

describe('rules that fail', () => {
  it.each([
    ['throws halfway', { throw: true }, 'halfway'],
    ['puts NaN in the state', { nan: true }, 'state.total is NaN'],
    ['answers NaN', { result: 'nan' }, 'result is NaN'],
    ['answers at too great a length', { result: 'long' }, 'result is over'],
  ])(
    'refuse an action that %s, and leave state, dice, timers and ending as they were',
    (_, fault, message) => {
      const [spoilt, clean] = [start(), start()]
      for (const { send } of [spoilt, clean]) send(5, [act(1, { roll: true })])
      const bad = { ...fault, note: 'spoilt', timer: 50, roll: true, end: true }
      const { replies, faults } = spoilt.apply(10, [act(2), act(3, bad), act(4, { roll: true })])
      const [, roll] = clean.send(10, [act(2), act(3, { roll: true })])
      expect(replies.map(tell)).toEqual([
        'n1 ack 2: 2',
        'n1 ack 3: rule_error',
        roll.replace('ack 3', 'ack 4'),
      ])
      expect(faults).toMatchObject([{ player: 'a', error: { message: expect.stringContaining(message) } }])
      expect(spoilt.fold.state.world).toEqual(clean.fold.state.world)
    },
  )

  it('that say they keep their state plain are still checked after a join, and before the state is saved', () => {
    const { send } = start({}, { ...puppet, keepsStatePlain: true })
    expect(send(0, [join('b', 2, { stats: { nan: true } })])).toEqual(['n2 dropped: rule_error'])
    expect(send(0, [act(1, { nan: true, roll: true })])[0]).toMatch(/ack 1: 0\./)
    expect(() => send(0, [act(2, { roll: true, end: true })])).toThrow('state.total is NaN')
  })

  it('are not spared what a built-in mode is, if they are a copy of one or have their own formula', () => {
    const spared = ({ keepsStatePlain, boundedHooks }) => [keepsStatePlain, boundedHooks]
    expect(spared(raid)).toEqual([true, 'all'])
    expect(spared({ ...raid })).toEqual([undefined, undefined])
    expect(spared(createRaid({ name: 'own', version: 1, damage: () => 1 }))).toEqual([false, 'views'])
    expect(spared(createRaid({ name: 'own', version: 1, stats: z.object({}) }))).toEqual([true, 'views'])
  })

  it('lose no earlier action when the log is longer than the fold keeps', () => {
    const { fold, send } = start()
    for (let seq = 1; seq <= 300; seq++) send(0, [act(seq, { padding: 'x'.repeat(1000) })])
    expect(send(0, [act(301, { throw: true }), act(302)])).toEqual([
      'n1 ack 301: rule_error',
      'n1 ack 302: 301',
    ])
    expect(send(0, [act(303, { nan: true }), act(304)])).toEqual([
      'n1 ack 303: rule_error',
      'n1 ack 304: 302',
    ])
    expect(fold.shown.view().total).toBe(302)
  })

  it('keep out a player whose join throws', () => {
    const { fold, send } = start()
    expect(send(0, [join('x', 2, { stats: { throw: true } }), join('b', 3)])).toEqual([
      'n2 dropped: rule_error',
      'n3 joined at 0',
    ])
    expect(fold.shown.view()).toMatchObject({ events: ['a joined', 'b joined'], online: ['a', 'b'] })
  })

  it('stop the fold when a timer throws', () => {
    const { send } = start()
    send(0, [act(1, { timer: 10, name: 'bomb' })])
    expect(() => send(10, [])).toThrow('timer failed')
  })

  it("stop the fold when its state differs from the writer's", () => {
    const [writer, same, drifted] = [start(), start(), start()]
    drifted.send(0, [act(1)])
    const text = JSON.stringify({ hash: writer.fold.hash(), batches: [['n', 9, 0, [act(1)]]] })
    expect(same.fold.apply(text, 'live').replies).toHaveLength(1)
    expect(() => drifted.fold.apply(text, 'live')).toThrow('differs between nodes')
  })
})

it('falls on the same checkpoints whether or not it was loaded on the way', () => {
  const { fold } = start()
  let loaded = fold
  const marks = [[], []]
  for (let serial = 2; serial <= 2100; serial++) {
    if (serial % 333 === 0) loaded = new Fold(puppet, fold.definition, loaded.save())
    for (const [side, each] of (loaded === fold ? [fold] : [fold, loaded]).entries()) {
      each.apply(segmentOf(['n', serial, 0, []]))
      if (each.atCheckpoint) marks[side].push(each.position)
    }
  }
  expect(marks).toEqual([
    [1000, 2000],
    [1000, 2000],
  ])
})
