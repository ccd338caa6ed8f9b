import { useLayoutEffect } from 'preact/hooks'

const KEY = 'lasthit.lobby'

interface Place {
  readonly href: string
  readonly scrollY: number
}

/** Where this tab last was in the lobby. */
export function lastPlace(): Place {
  return JSON.parse(sessionStorage.getItem(KEY) ?? '{"href":"#","scrollY":0}')
}

/** Scrolls back to where the reader left this list, once it is drawn. The browser tries too early, and gives up. */
export function useKeptPlace(href: string | null): void {
  useLayoutEffect(() => {
    if (href === null) return
    const last = lastPlace()
    scrollTo(0, last.href === href ? last.scrollY : 0)
    const opened = location.hash
    const keep = (): void => {
      // Following a link changes the address first, and may scroll before this list is gone.
      if (location.hash === opened) sessionStorage.setItem(KEY, JSON.stringify({ href, scrollY }))
    }
    keep()
    const events = ['scroll', 'click']
    for (const event of events) addEventListener(event, keep)
    return () => {
      for (const event of events) removeEventListener(event, keep)
    }
  }, [href])
}
