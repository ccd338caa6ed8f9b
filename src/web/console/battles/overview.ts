import { path } from '../api.js'
import type { Overview } from '../replies.js'
import { LIVE_MS, type Reading, useRead } from '../use-read.js'

export function useOverview(battle: string): Reading<Overview> {
  return useRead(path`battles/${battle}/overview`, LIVE_MS)
}

export function takesOrders({ status }: Overview): boolean {
  return status === 'active' || status === 'scheduled'
}
