import { setMaxListeners } from 'node:events'
import { monitorEventLoopDelay } from 'node:perf_hooks'
import { setTimeout as sleep } from 'node:timers/promises'
import { WebSocket } from 'ws'
import type { ChaosNode } from './node.js'
import { GROUPS, startPauseLoad, type Wait } from './pause-load.js'
import { type Rig, startRig } from './rig.js'
import { ambush, type Step } from './steps.js'

export const MAX_PAUSE_MS = 400
const WARM_UP_MS = 5000
const CALM_MS = 4000
const AFTERMATH_MS = 1500

/** With no `freezeMs` it is a kill. Those come last and have no restart, which would take a core from the others. */
const FAULTS: { step: Step; during: string; freezeMs?: number }[] = [
  { step: 'segment', during: 'with the turn', freezeMs: 1500 },
  { step: 'commit-hold', during: 'taking a cost', freezeMs: 1500 },
  { step: 'commit', during: 'paying the winners', freezeMs: 6000 },
  { step: 'segment', during: 'with the turn', freezeMs: 6000 },
  { step: 'segment', during: 'with the turn' },
  { step: 'commit', during: 'paying the winners' },
]

interface Span {
  label: string
  victim?: ChaosNode
  from: number
  until: number
}

/** Prints how long players on other nodes wait when one freezes or dies. False if that is too long. */
export async function measurePauses(say: (line: string) => void, binary?: string) {
  globalThis.WebSocket = WebSocket as never
  const rig = await startRig({ binary })
  const over = new AbortController()
  setMaxListeners(0, over.signal)
  try {
    const { waits, failures } = await startPauseLoad(rig, over.signal)
    await sleep(WARM_UP_MS)
    const lag = monitorEventLoopDelay()
    lag.enable()
    const from = Date.now()
    await sleep(CALM_MS)
    const spans: Span[] = [{ label: 'No fault', from, until: Date.now() }]
    for (const fault of FAULTS) spans.push(await strike(rig, fault))
    if (failures.length > 0) throw failures[0]

    say('| Longest wait for an ack on another node | Free | Paid | Paid, by the winners |\n|---|---|---|---|')
    const rows = spans.map((span) => {
      const [free, paid, winners] = Object.keys(GROUPS).map((group) => longest(waits, spans, span, group))
      say(`| ${span.label} | ${free} ms | ${paid} ms | ${winners} ms |`)
      return Math.max(free, paid)
    })
    say(`\n${waits.length} actions. This process stalled for at most ${Math.round(lag.max / 1e6)} ms.`)
    return Math.max(...rows) <= MAX_PAUSE_MS
  } finally {
    over.abort()
    await rig.stop()
  }
}

async function strike({ nodes }: Rig, { step, during, freezeMs }: (typeof FAULTS)[number]): Promise<Span> {
  const caught = await ambush(nodes, step)
  if (!caught) throw new Error(`No node came to the step ${step}.`)
  const { node, held } = caught
  const from = Date.now()
  if (freezeMs) {
    node.freeze()
    // A commit is held back, so that its locks stay. A segment is stored, and nobody is told.
    if (step === 'segment') held.release()
    await sleep(freezeMs)
    node.thaw()
  } else await node.kill()
  held.release()
  await sleep(AFTERMATH_MS)
  node.taken = !freezeMs
  const label = `${freezeMs ? `Frozen for ${freezeMs / 1000} s` : 'Killed'} ${during}`
  return { label, victim: node, from, until: Date.now() }
}

/** Of the actions that waited during a span, on nodes that no fault had at the time. One with no ack counts until now. */
function longest(waits: readonly Wait[], spans: readonly Span[], span: Span, group: string) {
  const overlaps = (wait: Wait, { from, until }: Span) => wait.from <= until && from <= wait.until
  const lengths = waits
    .filter((wait) => wait.group === group && overlaps(wait, span))
    .filter((wait) => !spans.some((other) => other.victim === wait.node && overlaps(wait, other)))
    .filter((wait) => !wait.node.taken || wait.until < Number.POSITIVE_INFINITY)
    .map(({ from, until }) => Math.min(until, Date.now()) - from)
  if (lengths.length === 0) throw new Error(`No ${group} player acted during: ${span.label}`)
  return Math.max(...lengths)
}
