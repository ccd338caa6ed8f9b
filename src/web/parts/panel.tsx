import type { ComponentChildren, VNode } from 'preact'

interface PanelProps {
  readonly title: string
  readonly aside?: ComponentChildren
  readonly children: ComponentChildren
}

export function Panel({ title, aside, children }: PanelProps): VNode {
  return (
    <section class="panel" aria-label={title}>
      <header class="panel-head">
        <h2>{title}</h2>
        {aside && <div class="panel-aside">{aside}</div>}
      </header>
      {children}
    </section>
  )
}

export function Figure({ label, children }: { label: string; children: ComponentChildren }): VNode {
  return (
    <div class="figure">
      <dt class="label">{label}</dt>
      <dd>{children}</dd>
    </div>
  )
}
