import { createContext, type VNode } from 'preact'
import { useContext } from 'preact/hooks'
import { hasRole, type Role } from '../../protocol/roles.js'
import type { Actor } from '../../protocol/staff.js'
import type { Api } from './api.js'

export interface Session {
  readonly api: Api
  readonly caller: Actor
  /** Counts the changes made from this tab. Everything on the page is read again after each. */
  readonly changes: number
  /** Null closes it. It lives above the page, so it stays open whatever the page's data does. */
  showDialog(dialog: VNode | null): void
  /** `said` is shown for a moment. */
  noteChange(said?: string): void
}

export const SessionContext = createContext<Session | null>(null)

export function useSession(): Session {
  return useContext(SessionContext) as Session
}

/** It decides only what is shown. The server checks every request. */
export function useMay(needed: Role): boolean {
  return hasRole(useSession().caller.role, needed)
}
