import { useEffect, useState } from 'preact/hooks'
import type { LasthitError } from '../../protocol/errors.js'
import { type Call, Refusal } from './api.js'
import { useSession } from './session.js'

export const LIVE_MS = 3000
const RETRY_MS = 3000

export interface Reading<Reply> {
  /** The last answer to this call, which stays while a later one fails. */
  readonly data?: Reply
  readonly error?: LasthitError
}

/**
 * Reads now, after each change, and every `everyMs` while the tab is in sight. Null reads nothing. A call that is
 * an object must keep its identity between renders.
 */
export function useRead<Reply>(call: string | Call | null, everyMs?: number): Reading<Reply> {
  const { api, changes } = useSession()
  const [reading, setReading] = useState<Reading<Reply> & { call?: typeof call }>({})
  useEffect(() => {
    if (call === null) return
    let timer: ReturnType<typeof setTimeout> | undefined
    let isWanted = true
    const later = (ms?: number): void => {
      if (ms !== undefined) timer = setTimeout(() => (document.hidden ? later(ms) : read()), ms)
    }
    const read = (): Promise<void> =>
      api.json<Reply>(typeof call === 'string' ? { path: call } : call).then(
        (data) => {
          if (!isWanted) return
          setReading({ call, data })
          later(everyMs)
        },
        (error) => {
          if (!isWanted) return
          setReading((last) => ({ call, data: last.call === call ? last.data : undefined, error }))
          if (!(error instanceof Refusal) || error.code === 'rate_limited') later(RETRY_MS)
        },
      )
    read()
    return () => {
      isWanted = false
      clearTimeout(timer)
    }
  }, [api, call, everyMs, changes])
  return reading.call === call ? reading : {}
}
