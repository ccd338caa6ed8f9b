import type { ComponentChildren, VNode } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import type { Status } from '../../client/index.js'
import { hrefOf } from '../address.js'
import { remaining } from '../format.js'
import type { Watched } from '../use-watcher.js'
import { Icon } from './icon.js'
import { Notice, Trouble } from './notice.js'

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
  readonly following?: boolean
  /** Where the way back leads; nowhere from the lobby. */
  readonly back?: { readonly href: string; readonly label: string }
  readonly children: ComponentChildren
}

export const TO_LOBBY = { href: hrefOf(), label: 'All battles' }

export function Shell({ title, feed, delayMs = 0, following, back, children }: ShellProps): VNode {
  const main = useRef<HTMLElement>(null)
  useEffect(() => {
    document.title = `${title} · Lasthit`
  }, [title])
  // A link that was followed is gone, and a keyboard's focus with it.
  useEffect(() => {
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
          {following && <span class="chip wide-only">Wall mode</span>}
          {delayMs > 0 && <span class="chip">{remaining(delayMs)} behind</span>}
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
            ? 'The server is waiting for its database.'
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

/** What stands in for a page whose feed has shown nothing yet, or never will. */
export function NoFeed({ feed: { watcher, refusal }, ticket }: { feed: Watched; ticket?: string }): VNode {
  if (refusal) return <Trouble error={refusal} ticket={ticket} />
  if (!watcher.setback) return <Notice icon="clock" title="Connecting…" />
  return (
    <Trouble error={watcher.setback}>
      <p>This page keeps trying by itself.</p>
    </Trouble>
  )
}
