import type { ComponentChildren, VNode } from 'preact'
import { useEffect, useLayoutEffect } from 'preact/hooks'
import { Icon } from '../../parts/icon.js'
import { linkTo, type View } from '../place.js'
import type { Reading } from '../use-read.js'
import { localTime, signed } from '../wording.js'

interface HeadingProps {
  readonly title: string
  readonly eyebrow?: ComponentChildren
  /** What the page is for, in a sentence. */
  readonly lead?: string
  /** Buttons. */
  readonly children?: ComponentChildren
}

export function Heading({ title, eyebrow, lead, children }: HeadingProps): VNode {
  useEffect(() => {
    document.title = `${title} · Lasthit console`
  }, [title])
  // A link that was followed is gone, and a keyboard's focus with it.
  useLayoutEffect(() => {
    scrollTo(0, 0)
    document.querySelector('main')?.focus({ preventScroll: true })
  }, [])
  return (
    <div class="heading">
      <div>
        {eyebrow && <p class="eyebrow">{eyebrow}</p>}
        <h1>
          <bdi>{title}</bdi>
        </h1>
        {lead && <p class="dim">{lead}</p>}
      </div>
      <div class="buttons">{children}</div>
    </div>
  )
}

export type Tone = 'good' | 'warn' | 'bad' | 'plain'

export function Pill({ tone = 'plain', children }: { tone?: Tone; children: ComponentChildren }): VNode {
  return <span class={`badge pill ${tone}`}>{children}</span>
}

export function Callout({ tone = 'warn', children }: { tone?: Tone; children: ComponentChildren }): VNode {
  return (
    <p class={`callout ${tone}`} role={tone === 'bad' ? 'alert' : undefined}>
      <Icon name={tone === 'good' ? 'check' : 'alert'} />
      <span>{children}</span>
    </p>
  )
}

/** For a reply that lacks what some shards hold. */
export function Incomplete({ shards }: { shards: readonly (number | { shard: number })[] }): VNode | null {
  if (shards.length === 0) return null
  const numbers = shards.map((one) => (typeof one === 'number' ? one : one.shard)).join(', ')
  return <Callout>This may be incomplete. These shards can’t be reached: {numbers}.</Callout>
}

interface LoadedProps<Reply> {
  readonly reading: Reading<Reply>
  readonly children: (data: Reply) => ComponentChildren
}

export function Loaded<Reply>({ reading: { data, error }, children }: LoadedProps<Reply>): VNode {
  return (
    <>
      {error && (
        <Callout tone="bad">
          {error.message} {data !== undefined && 'What is shown may be out of date.'}
        </Callout>
      )}
      {data !== undefined
        ? children(data)
        : !error && (
            <p class="nothing" aria-busy="true">
              Loading…
            </p>
          )}
    </>
  )
}

export function Link({ to, id, label }: { to: View; id: string; label?: string | null }): VNode {
  return (
    <a class="link" href={linkTo(to, { id })}>
      <bdi>{label ?? id}</bdi>
    </a>
  )
}

/** A link by name, with the ID under it if they differ. */
export function Named({ to, id, name }: { to: View; id: string; name?: string | null }): VNode {
  return <Lines first={<Link to={to} id={id} label={name} />} second={name && name !== id && id} />
}

export function Amount({ value }: { value: number }): VNode {
  return <b class={value < 0 ? 'loss' : 'gain'}>{signed(value)}</b>
}

export function Lines({ first, second }: { first: ComponentChildren; second?: ComponentChildren }): VNode {
  return (
    <>
      {first}
      {second && <bdi class="below">{second}</bdi>}
    </>
  )
}

export function Time({ at }: { at: string | null }): VNode {
  return at === null ? <span class="dim">–</span> : <time dateTime={at}>{localTime(at)}</time>
}
