// Rules that never return from the hook which a battle's config, a ticket or an action names.
import { writeSync } from 'node:fs'
import { defineRules, z } from '../../dist/rules/index.js'

/** Goes into the node's log at once, though the hook may never return. */
const note = (msg, id) => writeSync(1, `${JSON.stringify({ msg, of: id })}\n`)

function spin(id) {
  note('spinning', id)
  for (;;);
}

const frozen = new Set()

/** Stops the process in the middle of a hook that needs 50 ms, the first time for each battle. */
function freeze(id) {
  if (frozen.has(id)) return
  frozen.add(id)
  note('freezing', id)
  process.kill(process.pid, 'SIGSTOP')
  for (const until = performance.now() + 50; performance.now() < until; );
}

function enter(hook, { id, config }) {
  if (config.spin === hook) spin(id)
  if (config.freeze === hook) freeze(id)
  if (config.fail !== hook) return
  note('failing', id)
  throw new Error(`no ${hook}`)
}

const hook = z.string().optional()

const runaway = defineRules({
  name: 'runaway',
  version: 1,
  config: z
    .object({ durationMs: z.int().default(600_000), spin: hook, freeze: hook, fail: hook })
    .refine((config) => config.spin !== 'config' || spin()),
  stats: z.object({ spin: hook }).refine((stats) => stats.spin !== 'schema' || spin()),
  action: z.string().refine((action) => action !== 'spin in the schema' || spin()),
  setup(battle) {
    enter('setup', battle)
    battle.schedule(100, 'tick')
    return { count: 0, ticked: false }
  },
  join(state, _player, stats, battle) {
    if (stats.spin !== 'join') return
    state.count += 1000
    spin(battle.id)
  },
  act(state, _player, action, battle) {
    state.count++
    if (action === 'spin') spin(battle.id)
    enter('act', battle)
    return state.count
  },
  timer(state, _timer, battle) {
    state.ticked = true
    enter('timer', battle)
  },
  view(state, battle) {
    if (state.ticked) enter('view', battle)
    return state
  },
  outcome(_state, _reason, battle) {
    enter('outcome', battle)
    return { winner: null, winningTeam: null, ranking: [] }
  },
  rewards(_state, _result, battle) {
    enter('rewards', battle)
    return []
  },
})

export default { rules: [runaway] }
