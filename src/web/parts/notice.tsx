import type { ComponentChildren, VNode } from 'preact'
import { Icon, type IconName } from './icon.js'

interface NoticeProps {
  readonly icon: IconName
  readonly title: string
  readonly children?: ComponentChildren
}

/** Stands where there is nothing else to show. */
export function Notice({ icon, title, children }: NoticeProps): VNode {
  return (
    <section class="notice">
      <span class="notice-icon">
        <Icon name={icon} />
      </span>
      <h2>{title}</h2>
      {children}
    </section>
  )
}
