import type { Sample } from '../protocol/chart.js'
import { LasthitError } from '../protocol/errors.js'
import type { ReplayBody, RosterEntry } from '../protocol/feed.js'
import type { Json } from '../protocol/json.js'
import { applyPatch } from '../protocol/patch.js'
import type { BattleOptions } from './battle-watcher.js'

export interface ReplayFrame<View = Json> {
  readonly timeMs: number
  readonly state: View
  readonly roster: readonly RosterEntry[]
  /** The deadline as it was then. */
  readonly deadlineMs: number
  /** Whether it is one of the last frames, each of which is one action. */
  readonly ending: boolean
}

export interface Replay<View = Json> extends Omit<ReplayBody, 'state' | 'opening' | 'frames'> {
  /** In order of battle time, from the opening view to the final one. They share what did not change. */
  readonly frames: readonly ReplayFrame<View>[]
}

export interface ReplayOptions extends Pick<BattleOptions, 'battle' | 'ticket'> {
  readonly url: string
  readonly signal?: AbortSignal
}

/** The public view of an ended battle, from its start to its end. A refusal is a `LasthitError`. */
export async function fetchReplay<View = Json>(options: ReplayOptions): Promise<Replay<View>> {
  return unpackReplay(await fetchJson<ReplayBody>('replay', options))
}

/** The numbers of a battle's view from its start until now, for a spectator who comes late. */
export async function fetchChart(options: ReplayOptions): Promise<readonly Sample[]> {
  return (await fetchJson<{ samples: Sample[] }>('chart', options)).samples
}

export function unpackReplay<View = Json>({
  state,
  opening,
  frames: steps,
  ...facts
}: ReplayBody): Replay<View> {
  let frame: ReplayFrame<View> = { timeMs: 0, state: state as View, ...opening, ending: false }
  const frames = [frame]
  for (const { timeMs, patch, roster, deadlineMs, ending = false } of steps) {
    frame = {
      timeMs,
      state: applyPatch(frame.state as Json, patch) as View,
      roster: applyPatch(frame.roster, roster) as RosterEntry[],
      deadlineMs,
      ending,
    }
    frames.push(frame)
  }
  return { ...facts, frames }
}

async function fetchJson<Body>(what: string, { url, battle, ticket, signal }: ReplayOptions): Promise<Body> {
  const token = typeof ticket === 'function' ? await ticket() : ticket
  const base = url.replace(/^ws/, 'http').replace(/\/$/, '')
  const response = await fetch(`${base}/v1/${what}?battle=${encodeURIComponent(battle)}`, {
    headers: token ? { authorization: `Bearer ${token}` } : {},
    signal,
  })
  if (response.ok) return response.json()
  // A load balancer's own error page is not JSON.
  const { error } = await response.json().catch(() => ({}))
  throw new LasthitError(
    error?.code ?? 'unavailable',
    error?.message ?? `The server answered ${response.status}.`,
  )
}
