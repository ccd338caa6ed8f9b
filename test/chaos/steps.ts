import { setMaxListeners } from 'node:events'
import type { Held } from '../support/proxy.js'
import { COST_STEPS } from './cost-steps.js'
import type { ChaosNode } from './node.js'

export type Sign = readonly [store: 'redis' | 'mysql', pattern: RegExp]

const OUTCOME: Sign = ['mysql', /insert into `lasthit_outcomes`/]
const LEDGER: Sign = ['mysql', /insert into `lasthit_ledger`.*?'battle'/]
const RESULTS: Sign = ['mysql', /insert into `lasthit_results`/]

const RECEIPT: Sign = ['mysql', /insert into `lasthit_requests`/]
const COMMIT: Sign = ['mysql', /COMMIT$/]

/**
 * Each step of a close and a delivery, by what the node sends to a store for it. A step whose own request
 * names no battle is found through one that comes before it.
 */
export const CLOSING_STEPS = {
  'take-mutex': [['redis', /:mutex:\w+\r\n\$\d+\r\n\w+\r\n\$/]],
  'read-outcome': [['mysql', /select `verdict` from `lasthit_outcomes`/]],
  'store-outcome': [OUTCOME],
  'announce-outcome': [['redis', /\{"type":"closed"/]],
  'free-mutex': [['redis', /:mutex:\w+\r\n\$\d+\r\n\w+\r\n(?!\$)/]],
  'mark-ended': [['mysql', /update `lasthit_battles` set `status` = 'ended'/]],
  'lock-players': [OUTCOME, ['mysql', /insert into `lasthit_players`/]],
  ledger: [LEDGER],
  balances: [LEDGER, ['mysql', /insert into `lasthit_balances`/]],
  results: [RESULTS],
  commit: [RESULTS, COMMIT],
  'announce-paid': [['redis', /\{"type":"paid"/]],
  'mark-paid': [['mysql', /delete from `lasthit_jobs` where .*kind = 'pay'/]],
} satisfies Record<string, Sign[]>

export const STEPS = {
  push: [['redis', /:inbox:[^*]*\[\["act"/]],
  'write-notice': [['mysql', /insert into `lasthit_jobs`.*'takeover'/]],
  segment: [['mysql', /insert into `lasthit_segments`/]],
  ...CLOSING_STEPS,
  ...COST_STEPS,
  'commit-receipt': [RECEIPT, COMMIT],
  'mark-ranked': [['mysql', /delete from `lasthit_jobs` where .*kind = 'rank-/]],
  'claim-job': [['mysql', /UPDATE lasthit_jobs [^=]*SET claim = /]],
  'xa-prepare': [['mysql', /XA PREPARE/]],
  'xa-decide': [['mysql', /ONE PHASE/]],
  'xa-commit': [['mysql', /XA COMMIT .*'$/]],
} satisfies Record<string, Sign[]>

export type Step = keyof typeof STEPS

/** A closer that dies at one of these may leave the battle with no outcome. */
export const BEFORE_OUTCOME: readonly Step[] = ['take-mutex', 'read-outcome', 'store-outcome']

interface Caught {
  node: ChaosNode
  link: ChaosNode['links'][number]
  held: Held
}

const FIRST_SIGN_MS = 20_000
const NEXT_SIGN_MS = 3000

/**
 * Waits for a node that no other fault has taken to reach the step, takes it, and holds its request back.
 * Gives undefined if none did in time.
 */
export async function ambush(nodes: readonly ChaosNode[], step: Step) {
  const [first, next] = STEPS[step] as Sign[]
  const caught = await holdFirst(nodes, first, AbortSignal.timeout(FIRST_SIGN_MS), takeIfFree)
  if (!caught) return undefined
  const battle = battleNamedIn(caught.held.request, first[1])
  if (!next) return { ...caught, battle }
  // Delivery begins on another connection than the one that stored the outcome, and then keeps to it.
  const connection = first === OUTCOME ? undefined : caught.held.link
  const following = holdFirst([caught.node], next, AbortSignal.timeout(NEXT_SIGN_MS), () => true, connection)
  caught.held.release()
  const second = await following
  caught.node.taken = second !== undefined
  return second && { ...second, battle }
}

export function takeIfFree(node: ChaosNode) {
  const wasFree = !node.taken
  node.taken = true
  return wasFree
}

/** Holds back the first such request of a node that it `accepts`. Gives undefined if `until` aborts first. */
export function holdFirst(
  nodes: readonly ChaosNode[],
  [store, pattern]: Sign,
  until: AbortSignal,
  accepts: (node: ChaosNode) => boolean = () => true,
  connection?: Held['link'],
) {
  const over = new AbortController()
  setMaxListeners(0, over.signal)
  return new Promise<Caught | undefined>((resolve) => {
    until.addEventListener('abort', () => finish(undefined))
    function finish(caught) {
      over.abort()
      resolve(caught)
    }
    async function watch(node: ChaosNode, link) {
      while (!over.signal.aborted) {
        const held = await link.hold(pattern, over.signal, connection)
        if (over.signal.aborted || !accepts(node)) held.release()
        else finish({ node, held, link })
      }
    }
    for (const node of nodes) for (const link of node.linksTo[store]) void watch(node, link)
  })
}

/** The node dies with its request in flight, and starts again unless the run is `over`. */
export async function killAndRestart({ node, link, held }: Caught, delivered: boolean, over?: AbortSignal) {
  await node.kill()
  if (!delivered) link.cut()
  held.release()
  over?.throwIfAborted()
  await node.start()
}

/** Requests to Redis come several at a time, and have their key before the part that the pattern matches. */
function battleNamedIn(request: string, pattern: RegExp) {
  const names = [...request.matchAll(/(?:raid|war)-\d+/g)]
  const at = request.search(pattern)
  return (names.findLast(({ index }) => index < at) ?? names[0])?.[0]
}
