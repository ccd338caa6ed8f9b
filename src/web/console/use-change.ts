import { useRef, useState } from 'preact/hooks'
import type { Actor } from '../../protocol/staff.js'
import { type Call, Refusal, randomId } from './api.js'
import { useSession } from './session.js'

export interface Change extends Call {
  /** What to say once it is done, such as `Granted 100 gem to ann.` */
  readonly said: string
}

/** A change with its Idempotency-Key. Until the server says yes or no, it is only ever sent again as it is. */
export interface Attempt extends Change {
  readonly title: string
}

const slotOf = ({ name }: Actor): string => `lasthit.unconfirmed.${name}`

/** One that was sent before the tab was reloaded, and never answered. */
export function readUnconfirmed(caller: Actor): Attempt | null {
  return JSON.parse(sessionStorage.getItem(slotOf(caller)) ?? 'null')
}

interface Changing {
  readonly isSending: boolean
  /** The last try got no answer, so it may have been done. */
  readonly isUnconfirmed: boolean
  readonly problem: string | null
  /** Sends the unconfirmed attempt if there is one, and otherwise this one. */
  send(fresh: Attempt): Promise<void>
  forget(): void
}

export function useChange<Reply>(onDone: (reply: Reply) => void): Changing {
  const { api, caller, noteChange } = useSession()
  const slot = slotOf(caller)
  const [state, setState] = useState({
    isSending: false,
    isUnconfirmed: readUnconfirmed(caller) !== null,
    problem: null as string | null,
  })
  // State reaches the button only at the next render, which a second click can beat.
  const isTaken = useRef(false)

  async function send(fresh: Attempt): Promise<void> {
    if (isTaken.current) return
    const attempt = readUnconfirmed(caller) ?? withKey(fresh)
    sessionStorage.setItem(slot, JSON.stringify(attempt))
    isTaken.current = true
    setState({ ...state, isSending: true, problem: null })
    try {
      const reply = await api.json<Reply>(attempt)
      sessionStorage.removeItem(slot)
      noteChange(attempt.said)
      onDone(reply)
    } catch (error) {
      // A refusal of a second try says nothing about the first.
      const isUnconfirmed = state.isUnconfirmed || !(error instanceof Refusal)
      if (!isUnconfirmed) sessionStorage.removeItem(slot)
      isTaken.current = false
      // What the page shows may be why it was refused.
      if (error instanceof Refusal) noteChange()
      setState({ isSending: false, isUnconfirmed, problem: (error as Error).message })
    }
  }

  function forget(): void {
    sessionStorage.removeItem(slot)
    if (state.isUnconfirmed) noteChange()
  }
  return { ...state, send, forget }
}

function withKey(attempt: Attempt): Attempt {
  return { ...attempt, headers: { ...attempt.headers, 'idempotency-key': `console-${randomId()}` } }
}
