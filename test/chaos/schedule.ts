import { setTimeout as sleep } from 'node:timers/promises'
import { diceFor } from './dice.js'
import type { createFaults, FaultKind, Injected } from './faults.js'
import { STEPS, type Step } from './steps.js'

/** A kind of fault, with `@` and a step if it is an aimed one and the step is not left to the schedule. */
export type FaultName = FaultKind | `${FaultKind}@${Step}`

const times = (count: number, kind: FaultKind): FaultKind[] => Array(count).fill(kind)

/** The first round leaves the stores alone, or no pause could be put down to a node's failure. */
export const ROUNDS: readonly (readonly FaultName[])[] = [
  ['kill', 'freeze', ...times(4, 'kill-at'), ...times(4, 'freeze-at'), 'lose-clients'],
  [
    ...(['flush-redis', 'restart-redis', 'fail-redis-over', 'kill-shard', 'cut-links', 'partition'] as const),
    ...times(3, 'drop-reply-at'),
    'skew-node',
    'skew-redis',
  ],
  [
    ...(['kill', 'kill-at', 'freeze-at', 'usurp-at', 'drop-reply-at', 'kill-shard-at'] as const),
    ...(['flush-redis', 'skew-node', 'lose-clients'] as const),
  ],
  [
    ...(['change-rules', 'mend-rules', 'loop-action', 'loop-join', 'loop-timer'] as const),
    ...(['swap-devices', 'swap-devices', 'kill-at', 'flush-redis'] as const),
  ],
  // Battles are parked and taken up again while news is lost, writes hang and clocks are wrong.
  [
    ...([
      'change-rules',
      'loop-timer',
      'swap-devices',
      'fail-redis-over',
      'partition',
      'kill-shard',
    ] as const),
    ...(['usurp-at', 'freeze-at', 'skew-redis', ...times(3, 'skew-node')] as const),
  ],
]

const ALL_STEPS = Object.keys(STEPS) as Step[]
const STEPS_OF: Partial<Record<FaultKind, readonly Step[]>> = {
  'usurp-at': ['segment', 'store-outcome'],
  'kill-shard-at': ALL_STEPS.filter((step) => STEPS[step].at(-1)[0] === 'mysql'),
}
const MEAN_GAP_MS = 600
const BETWEEN_ROUNDS_MS = 2000
/** Beyond one for each fault that struck, so that a long run is not thrown away for a few. */
const SPARE_MISSES = 20

/** Injects `count` faults, round after round. Those of a round overlap, and all heal before the next begins. */
export async function runSchedule(
  faults: ReturnType<typeof createFaults>,
  {
    seed,
    count,
    rounds,
    say,
  }: { seed: number; count: number; rounds: typeof ROUNDS; say(line: string): void },
) {
  const dice = diceFor(seed, 'schedule')
  const injected: Injected[] = []
  const missed: string[] = []
  const decks = new Map<string, Step[]>()
  let turns = 0

  /** Every step comes up once before any comes up again. */
  function nextStep(kind: FaultKind) {
    if (!decks.get(kind)?.length) decks.set(kind, dice.shuffle(STEPS_OF[kind] ?? ALL_STEPS))
    return decks.get(kind).pop()
  }

  async function inject(name: FaultName) {
    const [kind, named] = name.split('@') as [FaultKind, Step?]
    if (!faults[kind] || (named && !STEPS[named])) throw new Error(`There is no fault called ${name}.`)
    const step = kind.endsWith('-at') ? (named ?? nextStep(kind)) : undefined
    let fault: Injected | undefined
    const strike = (what) => {
      if (fault) return
      fault = { kind, step, ...what, from: Date.now(), until: Number.POSITIVE_INFINITY }
      const facts = [step, what.victim, what.battle, what.detail].filter(Boolean).join(', ')
      say(`fault ${injected.push(fault)}: ${kind}${facts && ` (${facts})`}`)
    }
    await faults[kind]({ dice: diceFor(seed, `fault ${turns++}`), step, strike })
    if (fault) fault.until = Date.now()
    else missed.push(step ? `${kind}@${step}` : kind)
  }

  for (let round = 0; injected.length < count; round++) {
    if (round > 0) await sleep(BETWEEN_ROUNDS_MS)
    const names = dice.shuffle(rounds[round % rounds.length]).slice(0, count - injected.length)
    let atMs = 0
    const running = names.map((name) => {
      atMs += dice.between(0, 2 * MEAN_GAP_MS)
      return sleep(atMs).then(() => inject(name))
    })
    // All must be over before a failure stops the rig, or one could start a process again afterwards.
    await Promise.allSettled(running)
    await Promise.all(running)
    if (missed.length > injected.length + SPARE_MISSES)
      throw new Error(`Too many faults found nothing to hit: ${missed.join(', ')}`)
  }
  return { injected, missed }
}
