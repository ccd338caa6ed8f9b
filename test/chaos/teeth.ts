import type { Guarantee } from './checker/record.js'
import { type Patch, patchedBuild } from './patched-build.js'
import { describeRun, passed } from './report.js'
import { runChaos } from './run.js'
import type { FaultName } from './schedule.js'

interface Safeguard {
  /** SQL that takes it out of each shard. It fails if the key is no longer there. */
  alter?: string[]
  patches?: Patch[]
  /** The fault that it guards against, and what must then be found. */
  fault: FaultName
  breaks: Guarantee
  finding: RegExp
}

const DROP_LEDGER_KEY = 'ALTER TABLE lasthit.lasthit_ledger DROP KEY once'

export const SAFEGUARDS: Record<string, Safeguard> = {
  'segment-key': {
    alter: ['ALTER TABLE lasthit.lasthit_segments DROP PRIMARY KEY, ADD KEY (battle_id, position)'],
    // It would take a second row at one position for a loss, and close the shard.
    patches: [['battle/log/log-ends.js', 'rows.length === ends.length', 'rows.length >= ends.length']],
    fault: 'usurp-at@segment',
    breaks: 'nothing shown is taken back',
    finding: /fork|the log says/,
  },
  'outcome-key': {
    alter: ['ALTER TABLE lasthit.lasthit_outcomes DROP PRIMARY KEY, ADD KEY (battle_id)'],
    fault: 'usurp-at@store-outcome',
    breaks: 'one outcome',
    finding: /was closed \d+ times/,
  },
  // Alone, it shows in reversals. A battle's grant also has its result's key behind it, so both go next.
  'ledger-key': {
    alter: [DROP_LEDGER_KEY],
    fault: 'drop-reply-at@commit',
    breaks: 'exactly once',
    finding: /was reversed \d+ times/,
  },
  'ledger-and-result-keys': {
    alter: [DROP_LEDGER_KEY, 'ALTER TABLE lasthit.lasthit_results DROP PRIMARY KEY'],
    fault: 'drop-reply-at@commit',
    breaks: 'exactly once',
    finding: /owes .* and paid/,
  },
  repeats: {
    patches: [
      ['engine/machine.js', 'if (serial <= (state.nodes.get(node)?.serial ?? 0))', 'if (false)'],
      ['engine/seats.js', 'isOwn && seq <= lastSeq', 'over && isOwn && seq <= lastSeq'],
      ['engine/seats.js', 'seq === lastSeq + 1', 'seq <= lastSeq + 1'],
    ],
    fault: 'lose-clients',
    breaks: 'nothing shown is taken back',
    finding: /was answered .* and then|the log says/,
  },
  // The job of a hold whose node has died then returns it, whatever the log says.
  'hold-release': {
    patches: [
      [
        'battle/costs/jobs.js',
        "['release', player, nextSerial(), hold], hold)",
        "['release', player, nextSerial(), hold], hold) && false",
      ],
    ],
    fault: 'kill-at@log-hold',
    breaks: 'every cost is used or returned',
    finding: /both used and returned/,
  },
  'answers-hash': {
    patches: [['engine/answers.js', 'if (!logged)', 'if (true)']],
    fault: 'change-rules',
    breaks: 'nothing shown is taken back',
    finding: /was told .*damage.* and the log says/,
  },
}

/** A fault can find a battle that no other node has loaded, where nothing races. Six make that negligible. */
const STRIKES = 6
/** Without a safeguard some battles never end, and there is no need to wait long for those. */
const SETTLE_MS = 20_000

/** Whether the checker fails each build that lacks a safeguard, and passes the whole one under the same faults. */
export async function showTeeth(names: readonly string[], seed: number, say: (line: string) => void) {
  let sharp = true
  for (const name of names) {
    const { alter, patches = [], fault, breaks, finding } = SAFEGUARDS[name]
    const { binary, remove } = await patchedBuild(patches)
    const options = { seed, battles: 1, faults: STRIKES, rounds: [Array(STRIKES).fill(fault)] }
    const { breaches } = await runChaos({ ...options, binary, alter, settleMs: SETTLE_MS }).finally(remove)
    const found = breaches.find(({ guarantee, what }) => guarantee === breaks && finding.test(what))
    say(`${found ? 'caught' : 'MISSED'}  without ${name}, under ${fault}: ${breaches.length} breaches`)
    if (found) say(`        ${found.guarantee}: ${found.what}`)
    sharp &&= found !== undefined
  }
  const round = names.flatMap((name) => Array(STRIKES).fill(SAFEGUARDS[name].fault))
  const control = await runChaos({ seed, battles: 1, faults: round.length, rounds: [round] })
  say(passed(control) ? 'clean   with every safeguard, under all those faults' : describeRun(control))
  return sharp && passed(control)
}
