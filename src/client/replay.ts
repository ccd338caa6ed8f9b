import { LasthitError } from '../protocol/errors.js'
import type { ReplayBody } from '../protocol/feed.js'
import type { Json } from '../protocol/json.js'
import { applyPatch } from '../protocol/patch.js'
import type { BattleOptions } from './battle-watcher.js'

export interface ReplayFrame<View = Json> {
  readonly timeMs: number
  readonly state: View
}

export interface Replay<View = Json> extends Omit<ReplayBody, 'state' | 'frames'> {
  /** In order of battle time, from the opening view to the final one. They share what did not change. */
  readonly frames: readonly ReplayFrame<View>[]
}

export interface ReplayOptions extends Pick<BattleOptions, 'battle' | 'ticket'> {
  readonly url: string
  readonly signal?: AbortSignal
}

/** The public view of an ended battle, from its start to its end. A refusal is a `LasthitError`. */
export async function fetchReplay<View = Json>({
  url,
  battle,
  ticket,
  signal,
}: ReplayOptions): Promise<Replay<View>> {
  const token = typeof ticket === 'function' ? await ticket() : ticket
  const base = url.replace(/^ws/, 'http').replace(/\/$/, '')
  const response = await fetch(`${base}/v1/replay?battle=${encodeURIComponent(battle)}`, {
    headers: token ? { authorization: `Bearer ${token}` } : {},
    signal,
  })
  if (!response.ok) {
    // A load balancer's own error page is not JSON.
    const { error } = await response.json().catch(() => ({}))
    throw new LasthitError(
      error?.code ?? 'unavailable',
      error?.message ?? `The server answered ${response.status}.`,
    )
  }
  const { state: opening, frames: patches, ...facts }: ReplayBody = await response.json()
  let state = opening
  const frames = [{ timeMs: 0, state: state as View }]
  for (const { timeMs, patch } of patches) {
    state = applyPatch(state, patch)
    frames.push({ timeMs, state: state as View })
  }
  return { ...facts, frames }
}
