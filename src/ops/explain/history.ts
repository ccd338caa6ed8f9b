import { z } from 'zod'
import type { StoredBattle } from '../../battle/battle-rows.js'
import { foldStored, readLog } from '../../battle/log/log-rows.js'
import type { Definition } from '../../engine/definition.js'
import { Fold } from '../../engine/fold.js'
import type { Command, Outage, Segment } from '../../engine/log-format.js'
import { faultOf, isParked, orPark } from '../../engine/parking.js'
import type { Effects, Reply } from '../../engine/replies.js'
import type { RuleBook } from '../../engine/rule-book.js'
import type { SegmentRow } from '../../engine/stored-log.js'
import type { Rules } from '../../rules/rules.js'
import type { Shard } from '../../store/mysql/shard.js'

export const loggedOrderSchema = z.object({
  at: z.iso.datetime(),
  kind: z.string(),
  reason: z.string(),
  player: z.string().optional(),
  byMs: z.int().optional(),
  maintenance: z.boolean().optional(),
  refused: z.string().optional().describe('The code that the order was refused with.'),
})

export const loggedActionSchema = z.object({
  at: z.iso.datetime(),
  position: z.int().describe('The segment of the log that holds it.'),
  seq: z.int(),
  action: z.unknown(),
  result: z.unknown().optional(),
  error: z.object({ code: z.string(), message: z.string().optional() }).optional(),
})
export type LoggedAction = z.infer<typeof loggedActionSchema>

export const loggedOutageSchema = z.object({
  from: z.iso.datetime(),
  to: z.iso.datetime(),
  cause: z
    .enum(['redis', 'mysql', 'stall', 'parked'])
    .describe('The store that was away; a commit that was held up; or time spent parked.'),
})

export const logStateSchema = z.enum(['read', 'pruned', 'rules_unavailable', 'broken'])

/** What a battle's log tells when it is folded from the start. */
export interface History {
  /** Unless it is `read`, the player's part may be missing or cut short. */
  log: z.infer<typeof logStateSchema>
  fault: string | null
  segments: number
  orders: z.infer<typeof loggedOrderSchema>[]
  /** Those that were left out of battle time. */
  outages: z.infer<typeof loggedOutageSchema>[]
  /** Null unless the log is `read`. */
  fold: Fold | null
  counted: number
  refused: number
  /** The player's last action before the end, and their first after it. */
  last: LoggedAction | null
  late: LoggedAction | null
}

export function isoOf(epochMs: number): string {
  return new Date(epochMs).toISOString()
}

/** It relies on the engine's answers alone, so it serves any rules. Orders are listed even without the rules. */
export async function readHistory(
  shard: Shard,
  book: RuleBook,
  { definition, pruned, erased }: StoredBattle,
  player?: string,
): Promise<History> {
  const none = { fault: null, segments: 0, fold: null, counted: 0, refused: 0, last: null, late: null }
  const history: History = { ...none, log: pruned ? 'pruned' : 'read', orders: [], outages: [] }
  if (pruned) return history
  const rules = book.all.find(
    ({ name, version }) => name === definition.rules && version === definition.version,
  )
  const noteFault = (error: unknown): null => {
    if (!isParked(error)) throw error
    Object.assign(history, { log: 'broken', fault: history.fault ?? faultOf(error) })
    return null
  }
  if (rules) history.fold = await foldPlayer(shard, rules, definition, history, player).catch(noteFault)
  else history.log = 'rules_unavailable'
  // A studio's rules may have put another player's name or stats in an answer.
  if (erased.length > 0 && history.last) {
    const { result: _, error, ...action } = history.last
    history.last = { ...action, error: error && { code: error.code } }
  }

  // Orders need no rules, and a void may follow the fault, so this reads on past any damage.
  const orderIds = new Set<string>()
  let stamp = definition.createdAt
  for await (const { body } of readLog(shard, definition.id, 0)) {
    history.segments++
    const segment = await parse(body).catch(noteFault)
    for (const outage of segment?.outages ?? []) noteOutage(history, outage)
    for (const [, , batchStamp, commands] of segment?.batches ?? []) {
      stamp = Math.max(stamp, batchStamp)
      for (const command of commands) {
        if (command[0] !== 'order' || orderIds.has(command[1])) continue
        orderIds.add(command[1])
        const answer =
          history.fold && command[3].kind !== 'void' ? history.fold.state.orders.get(command[1]) : null
        const refused = answer === undefined ? 'battle_over' : (answer ?? undefined)
        history.orders.push({ at: isoOf(stamp), ...command[3], refused })
      }
    }
  }
  return history
}

async function parse(body: string): Promise<Segment> {
  return orPark(() => JSON.parse(body))
}

/** Folds the log from its start, and tallies one player's actions on the way. */
async function foldPlayer(
  shard: Shard,
  rules: Rules,
  definition: Definition,
  history: History,
  player?: string,
): Promise<Fold> {
  let stamp = definition.createdAt
  const onFolded = ({ position, body }: SegmentRow, { replies }: Effects): void => {
    for (const [node, , batchStamp, commands] of (JSON.parse(body) as Segment).batches) {
      stamp = Math.max(stamp, batchStamp)
      for (const command of commands) {
        if (command[0] !== 'act' || command[1] !== player) continue
        const answer = answerTo(node, command, replies)
        if (answer)
          tally(history, { at: isoOf(stamp), position, seq: command[3], action: command[4], ...answer })
      }
    }
  }
  return foldStored(
    shard,
    orPark(() => new Fold(rules, definition)),
    { onFolded },
  )
}

/** Several nodes log one outage, each as it saw it. They become one, which names the store if any of them does. */
function noteOutage({ outages }: History, [start, end, cause]: Outage): void {
  const [from, to] = [isoOf(start), isoOf(end)]
  const same = outages.findLast((other) => other.from <= to && from <= other.to)
  if (!same) outages.push({ from, to, cause })
  else {
    if (from < same.from) same.from = from
    if (to > same.to) same.to = to
    if (same.cause === 'stall') same.cause = cause
  }
}

/** An action from a connection that had been retired gets no answer, and is sent again on the new one. */
function answerTo(
  node: string,
  [, , link, seq]: Command,
  replies: readonly Reply[],
): Pick<LoggedAction, 'result' | 'error'> | undefined {
  for (const reply of replies) {
    if (reply.type === 'ack' && reply.node === node && reply.link === link && reply.seq === seq)
      return JSON.parse(`{${reply.answer}}`)
  }
  return undefined
}

function tally(history: History, action: LoggedAction): void {
  const isResend = action.seq <= (history.last?.seq ?? 0)
  if (isResend) return
  if (action.error?.code === 'battle_over') history.late ??= action
  else {
    history[action.error ? 'refused' : 'counted']++
    history.last = action
  }
}
