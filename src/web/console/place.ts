import { useEffect, useState } from 'preact/hooks'
import { amendAddress, type Fields, hrefOf } from '../address.js'

export type View =
  | 'players'
  | 'battles'
  | 'events'
  | 'catalog'
  | 'compensation'
  | 'corrections'
  | 'maintenance'
  | 'health'
  | 'log'
  | 'keys'

/** The URL's fragment: `view`, perhaps an `id` in it, and the view's filters. */
export type Place = Readonly<Record<string, string | undefined>>

export function linkTo(view: View, fields: Fields = {}): string {
  return hrefOf({ view, ...fields })
}

export function usePlace(): Place {
  const [place, setPlace] = useState(readPlace)
  useEffect(() => {
    const update = (): void => setPlace(readPlace())
    addEventListener('hashchange', update)
    update()
    return () => removeEventListener('hashchange', update)
  }, [])
  return place
}

/** Puts a form's fields into the address, so that a search can be reloaded and shared. */
export function submitToAddress(event: SubmitEvent): void {
  event.preventDefault()
  amendAddress(valuesOf(event.target as HTMLFormElement))
}

export function valuesOf(form: HTMLFormElement): Record<string, string> {
  return Object.fromEntries(
    [...new FormData(form)].map(([name, value]) => [name, String(value).trim().toWellFormed()]),
  )
}

function readPlace(): Place {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)))
}
