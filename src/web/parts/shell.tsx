import type { ComponentChildren, VNode } from 'preact'
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks'
import type { Status } from '../../client/index.js'
import { hrefOf, hrefWith } from '../address.js'
import { remaining } from '../format.js'
import { savedTicket } from '../ticket.js'
import type { Watched } from '../use-watcher.js'
import { Icon } from './icon.js'

const STATUS_WORDS: Readonly<Record<Status, string>> = {
  connecting: 'Connecting',
  live: 'Connected',
  waiting: 'Waiting',
  reconnecting: 'Reconnecting',
  closed: 'Not connected',
}

interface ShellProps {
  readonly title: string
  readonly feed?: Watched
  readonly delayMs?: number
  readonly onWall?: boolean
  /** Where the way back leads; nowhere from the lobby. */
  readonly back?: { readonly href: string; readonly label: string }
  readonly children: ComponentChildren
}

export function Shell({ title, feed, delayMs = 0, onWall, back, children }: ShellProps): VNode {
  const main = useRef<HTMLElement>(null)
  useEffect(() => {
    document.title = `${title} · Lasthit`
  }, [title])
  // A link that was followed is gone, and a keyboard's focus with it.
  useLayoutEffect(() => {
    scrollTo(0, 0)
    main.current?.focus({ preventScroll: true })
  }, [])
  const status = feed?.watcher.status
  const isStale = status === 'reconnecting' || status === 'waiting'
  return (
    <>
      <header class="top">
        <a class="brand" href={hrefOf()}>
          <img src="icon.svg" alt="" />
          <span>Lasthit</span>
        </a>
        {back && (
          <a class="top-link" href={back.href}>
            <Icon name="back" />
            {back.label}
          </a>
        )}
        <span class="top-rest">
          {onWall && <span class="chip wide-only">Wall mode</span>}
          {delayMs > 0 && <span class="chip">{remaining(delayMs)} behind</span>}
          {savedTicket() && (
            <a class="top-link" href={hrefWith({ 'change-ticket': 1 })} aria-label="Use another ticket">
              <Icon name="key" />
              <span class="wide-only">Use another ticket</span>
            </a>
          )}
          {status && (
            <span class={`status status-${status}`} role="status">
              {STATUS_WORDS[status]}
            </span>
          )}
        </span>
      </header>
      {isStale && (
        <p class="banner" role="alert">
          <Icon name="alert" />
          {status === 'waiting'
            ? 'Waiting for the server.'
            : (feed?.watcher.setback?.message ?? 'The connection was lost.')}{' '}
          This page will catch up by itself.
        </p>
      )}
      <main ref={main} tabIndex={-1} class={isStale ? 'stale' : undefined}>
        {children}
      </main>
    </>
  )
}
