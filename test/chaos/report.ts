import { GUARANTEES } from './checker/record.js'
import { describeDesk } from './desk.js'
import type { Injected } from './faults.js'
import { describeMaintenance } from './maintenance.js'
import type { ChaosResult } from './run.js'
import { describeSeason } from './season.js'
import { BEFORE_OUTCOME, CLOSING_STEPS } from './steps.js'

/** After a fault has healed, links are still being made again for about this long. */
const AFTERMATH_MS = 1000
const MAX_LINES = 20

const overlaps = (fault: Injected, { from, until }) =>
  fault.from <= until && from <= fault.until + AFTERMATH_MS
const number = (value: number) => Math.round(value).toLocaleString('en')
const longest = (values: number[]) => values.reduce((a, b) => Math.max(a, b), 0)

export function passed(result: ChaosResult) {
  const { breaches, crashes, loggedErrors } = result
  return breaches.length + crashes.length + loggedErrors.length + neverReached(result).length === 0
}

/** Steps that were aimed at twice or more and never hit. Their patterns may no longer match what a node sends. */
function neverReached({ injected, missed }: ChaosResult) {
  const steps = missed.flatMap((name) => name.split('@')[1] ?? [])
  const repeated = new Set(steps.filter((step, index) => steps.indexOf(step) < index))
  return [...repeated].filter((step) => !injected.some((fault) => fault.step === step))
}

export function describeRun(result: ChaosResult) {
  const { seed, record, stored, injected, missed, breaches, crashes, loggedErrors } = result
  const wars = record.battles.filter(({ request }) => request.teams).length
  const heard = record.battles.flatMap(({ transcripts }) => transcripts.flatMap(({ heard }) => heard))
  const acks = heard.filter((message) => message.type === 'ack')
  const obeyed = record.battles.flatMap(({ orders }) => orders.filter(({ reply }) => reply?.status === 200))
  const refusals = record.battles.flatMap(({ transcripts }) =>
    transcripts.flatMap(({ refused }) => refused ?? []),
  )
  return [
    `Seed ${seed}, ${number(result.tookMs / 1000)} s`,
    `${number(record.battles.length)} battles (${wars} of them 50v50), ${number(acks.length)} acks, ${number(stored.ledger.length)} ledger rows`,
    `  endings: ${tally(stored.outcomes.map(({ verdict }) => JSON.parse(verdict).outcome.reason))}`,
    `  parked at some time: ${record.battles.filter(({ parked }) => parked).length}`,
    `  actions refused: ${tally(acks.flatMap(({ error }) => error?.code ?? []))}`,
    `  clients turned away: ${tally(refusals)}`,
    `  with costs: ${record.battles.filter(({ request }) => request.config.costs).length}; ledger rows: ${tally(stored.ledger.map((row) => row.source_kind).filter((kind) => ['cost', 'refund'].includes(kind)))}`,
    `  orders obeyed: ${tally(obeyed.map(({ order }) => order.kind))}`,
    `${number(record.postings.length)} grants, spends and exchanges, ${number(record.reversals.length)} reversals, ${number(record.guildSteps.length)} guild joins and leaves`,
    describeSeason(result.season?.record),
    describeDesk(result.desk?.record),
    describeMaintenance(result.maintenance?.record),
    `${injected.length} faults: ${tally(injected.map(({ kind }) => kind))}`,
    `  aimed at: ${tally(injected.flatMap(({ step }) => step ?? []))}`,
    ...(missed.length > 0 ? [`  not counted, as they found nothing to hit: ${tally(missed)}`] : []),
    '',
    'From an action to its ack, for players on healthy nodes:',
    ...describePauses(result),
    `  This process, which runs the clients and proxies, itself stalled for at most ${number(result.driverLagMs)} ms.`,
    '',
    'From the kill of a closer, with the stores up:',
    ...describeCloses(result),
    '',
    ...GUARANTEES.map((name) => {
      const count = breaches.filter(({ guarantee }) => guarantee === name).length
      return `${count === 0 ? 'holds ' : 'BROKEN'}  ${name}${count === 0 ? '' : ` (${count})`}`
    }),
    ...breaches.slice(0, MAX_LINES).map(({ guarantee, what }) => `  ${guarantee}: ${what}`),
    ...crashes,
    ...neverReached(result).map((step) => `No fault found the step ${step}.`),
    ...(loggedErrors.length > 0 ? [`Nodes logged ${loggedErrors.length} errors, such as:`] : []),
    ...loggedErrors.slice(0, 3).map((line) => `  ${line.slice(0, 600)}`),
  ].join('\n')
}

function tally(names: string[]) {
  const counts = new Map<string, number>()
  for (const name of names.toSorted()) counts.set(name, (counts.get(name) ?? 0) + 1)
  return [...counts].map(([name, count]) => `${name} ${count}`).join(', ') || 'none'
}

function describePauses({ record, pauses, injected, urls }: ChaosResult) {
  const waits = { node: [], store: [], rules: [], other: [] }
  // These wait for a job or an operator.
  const parked = new Set(record.battles.filter((battle) => battle.parked).map(({ id }) => id))
  for (const pause of pauses) {
    if (parked.has(pause.battle)) continue
    const during = injected.filter((fault) => overlaps(fault, pause))
    const used = (name?: string) =>
      pause.urls.some((url) => name && new URL(url).port === new URL(urls[name]).port)
    if (during.some(({ victim }) => victim && used(victim))) continue
    const cause = ['store', 'rules', 'node'].find((harmed) => during.some(({ harms }) => harms === harmed))
    waits[cause ?? 'other'].push(pause.until - pause.from)
  }
  const labels = {
    node: 'while only nodes failed',
    store: 'while a store or link failed',
    rules: 'while a hook looped',
    other: 'otherwise',
  }
  return Object.entries(waits).map(([cause, all]) => {
    const at = (share: number) => number(all[Math.floor(share * (all.length - 1))])
    all.sort((a, b) => a - b)
    const figures = all.length > 0 && `longest ${at(1)} ms, p99 ${at(0.99)} ms, median ${at(0.5)} ms`
    return `  ${labels[cause].padEnd(30)}${figures ? `${figures} (${number(all.length)} actions)` : 'no actions'}`
  })
}

function describeCloses({ injected, stored }: ChaosResult) {
  const kills = injected.filter(({ kind, step }) => kind === 'kill-at' && step in CLOSING_STEPS)
  const line = (label: string, faults: Injected[], rows, column: string) => {
    const waits = faults.flatMap(({ battle, from }) => {
      const until = longest(rows.filter((row) => row.battle_id === battle).map((row) => row[column]))
      const storeFailed = injected.some(
        (fault) => fault.harms === 'store' && overlaps(fault, { from, until }),
      )
      return until > from && !storeFailed ? [until - from] : []
    })
    const figures =
      waits.length > 0 ? `longest ${number(longest(waits))} ms (${waits.length} kills)` : 'no such kill'
    return `  ${label.padEnd(38)}${figures}`
  }
  const early = kills.filter(({ step }) => BEFORE_OUTCOME.includes(step))
  const deserted = (faults: Injected[]) => faults.filter((fault) => fault.deserted)
  return [
    line('to the outcome', early, stored.outcomes, 'closed_at'),
    line('to the outcome, nobody connected', deserted(early), stored.outcomes, 'closed_at'),
    line('to the last grant', kills, stored.results, 'paid_at'),
    line('to the last grant, nobody connected', deserted(kills), stored.results, 'paid_at'),
  ]
}
