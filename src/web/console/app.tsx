import type { VNode } from 'preact'
import { useEffect, useMemo, useState } from 'preact/hooks'
import type { Actor } from '../../protocol/staff.js'
import { amendAddress } from '../address.js'
import { Api } from './api.js'
import { Frame } from './frame.js'
import { usePlace } from './place.js'
import { SignIn } from './sign-in.js'

const SAVED_KEY = 'lasthit.staff-key'
const REJECTED = 'This key is not valid, or it has been revoked.'

export function App(): VNode | null {
  const place = usePlace()
  const [{ key, problem }, setEntry] = useState({ key: sessionStorage.getItem(SAVED_KEY) ?? '', problem: '' })
  const [signedIn, setSignedIn] = useState<{ api: Api; caller: Actor }>()
  const enter = (key: string, problem = ''): void => {
    sessionStorage.setItem(SAVED_KEY, key)
    setEntry({ key, problem })
  }
  // A header can't hold what is not printable ASCII, and no key does.
  const tryKey = (key: string): void => (/^[ -~]{1,500}$/.test(key) ? enter(key) : enter('', REJECTED))
  const api = useMemo(() => new Api(key, () => enter('', REJECTED)), [key])

  useEffect(() => {
    if (place.key === undefined) return
    tryKey(place.key)
    // Out of the address bar and the history.
    amendAddress({ key: null })
  }, [place.key])
  useEffect(() => {
    if (key === '') return
    api.json<Actor>({ path: 'whoami' }).then(
      (caller) => setSignedIn({ api, caller }),
      (error) => error.code !== 'unauthorized' && enter('', error.message),
    )
  }, [api])

  if (place.key !== undefined) return null
  if (signedIn?.api !== api) return <SignIn problem={problem} isBusy={key !== ''} onKey={tryKey} />
  return <Frame {...signedIn} place={place} onSignOut={() => enter('')} />
}
