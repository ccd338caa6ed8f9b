import { isDeepStrictEqual } from 'node:util'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { unpackReplay } from '../../src/client/replay.js'
import { Machine } from '../../src/engine/machine.js'
import { rosterOf } from '../../src/engine/roster.js'
import { loadState } from '../../src/engine/state.js'
import { buildReplay, SPREAD_FRAMES } from '../../src/features/spectating/build-replay.js'
import { raid } from '../../src/rules/raid/raid.js'
import { TimeSlicer } from '../../src/runtime/time-slicer.js'
import { newFold, write } from '../engine/script.js'

const PLAYERS = ['ann', 'bob', 'cy']

/** A stretch of segments, each `everyMs` after the one before, that ends with an order or an outage. */
const burst = fc.record({
  afterMs: fc.constantFrom(0, 40, 900, 20_000, 600_000),
  segments: fc.constantFrom(1, 2, 10, 10, 60),
  everyMs: fc.constantFrom(0, 7, 150),
  attackers: fc.array(fc.constantFrom(...PLAYERS), { minLength: 1, maxLength: 3 }),
  last: fc.constantFrom(null, null, 'extend', 'pause', 'resume', 'kick', 'outage'),
})
const battle = fc.record({
  hp: fc.constantFrom(3000, 60_000, 1e9),
  startsInMs: fc.constantFrom(0, 500),
  bursts: fc.array(burst, { minLength: 1, maxLength: 8, size: 'max' }),
})

/** It has more segments than a replay has frames, and ten quick hits before each quiet. */
const LONG = {
  hp: 1e9,
  startsInMs: 0,
  bursts: [10, 650, 10, 11, 60].map((segments) => ({
    afterMs: 200_000,
    segments,
    everyMs: 7,
    attackers: ['ann'],
    last: null,
  })),
}

/** The stamp, commands and outages of each segment. The last cancels the battle, if nothing ends it before. */
function* scriptOf(bursts) {
  const seqs = Object.fromEntries(PLAYERS.map((player) => [player, 0]))
  const order = (kind) => [
    'order',
    `${kind} ${stamp}`,
    9,
    { kind, reason: 'a test', byMs: 60_000, player: 'cy' },
  ]
  let stamp = 0
  yield {
    stamp,
    commands: PLAYERS.map((player, link) => ['join', player, link, { name: player.toUpperCase() }]),
  }
  for (const { afterMs, segments, everyMs, attackers, last } of bursts) {
    stamp += afterMs
    for (let left = segments; left > 0; left--) {
      stamp += everyMs
      yield {
        stamp,
        commands: attackers.map((id) => ['act', id, PLAYERS.indexOf(id), ++seqs[id], { type: 'attack' }]),
      }
    }
    if (last === 'outage') {
      stamp += 5000
      yield { stamp, commands: [], outages: [[stamp - 4000, stamp, 'redis']] }
    } else if (last) yield { stamp, commands: [order(last)] }
  }
  yield { stamp: stamp + 33, commands: [order('cancel')] }
}

/** Writes the log. Beside it a second fold takes one command at a time, and gives every moment that there was. */
function play({ hp, startsInMs, bursts }) {
  const config = { hp, durationMs: 1_800_000, cooldownMs: 5, counter: { afterMs: 3000 } }
  const fold = newFold(raid, { config, startsAt: new Date(startsInMs).toISOString() })
  const machine = new Machine(raid, fold.definition, loadState(fold.save()))
  const look = (isAct = false) => ({
    timeMs: Math.max(0, machine.state.nowMs),
    deadlineMs: machine.state.deadlineMs,
    state: structuredClone(raid.view(machine.state.world.game as never, machine.game.context as never)),
    roster: rosterOf(raid, machine, (_, work) => work()),
    isAct,
  })
  const [log, moments] = [[], [look()]]
  for (const { stamp, commands, outages = [] } of scriptOf(bursts)) {
    if (fold.ended) break
    const position = log.length + 1
    log.push({ position, body: write(fold, [['node', position, stamp, commands]], { outages }).body })
    for (const command of commands.length > 0 ? commands : [null]) {
      if (machine.state.endMark) break
      machine.step({
        format: 2,
        outages,
        batches: [['node', moments.length, stamp, command ? [command] : []]],
      })
      moments.push(look(command?.[0] === 'act'))
    }
  }
  return { fold, log, moments }
}

const looksLike = (a, b) =>
  a.deadlineMs === b.deadlineMs && isDeepStrictEqual([a.state, a.roster], [b.state, b.roster])

test('every frame of a replay is the fold at its time, none is late, and each of the last actions has one', async () => {
  const property = fc.asyncProperty(battle, async (plan) => {
    const { fold, log, moments } = play(plan)
    const verdict = fold.verdict()
    const stored = (async function* () {
      yield* log
    })()
    const json = await buildReplay(
      { rules: raid, definition: fold.definition, verdict, log: stored },
      new TimeSlicer(),
    )
    const { frames, gapMs } = unpackReplay(JSON.parse(json))
    expect(gapMs).toBeLessThanOrEqual(Math.max(100, Math.ceil(verdict.timeMs / SPREAD_FRAMES)))

    // Each frame is matched with a moment of its own time, in order, and stands for those after it that look alike.
    let next = 0
    const shownUpTo = frames.map((frame, index) => {
      const at = moments.findIndex(
        (one, place) => place >= next && one.timeMs === frame.timeMs && looksLike(one, frame),
      )
      expect(at, `frame ${index} at ${frame.timeMs} ms`).not.toBe(-1)
      next = at
      const changed = moments.findIndex((one, place) => place > at && !looksLike(one, frame))
      return changed === -1 ? moments.length : changed - 1
    })
    for (const [place, { timeMs }] of moments.entries()) {
      const shown = frames.findLastIndex((frame) => frame.timeMs <= timeMs + gapMs)
      expect(shownUpTo[shown], `the moment at ${timeMs} ms`).toBeGreaterThanOrEqual(place)
    }
    for (const moment of moments.filter(({ isAct }) => isAct).slice(-50))
      expect(frames.some((frame) => frame.timeMs <= moment.timeMs && looksLike(frame, moment))).toBe(true)
    expect(frames.at(-1)).toMatchObject({ timeMs: Math.max(0, verdict.timeMs), state: verdict.state })
  })
  await fc.assert(property, { seed: 18, numRuns: 12, examples: [[LONG]] })
})
