import type { ComponentChildren, VNode } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import type { Role } from '../../../protocol/roles.js'
import { Icon, type IconName } from '../../parts/icon.js'
import { useMay, useSession } from '../session.js'

interface DialogProps {
  readonly title: string
  /** Escape does nothing without it. */
  readonly onDismiss?: () => void
  readonly children: ComponentChildren
}

export function Dialog({ title, onDismiss, children }: DialogProps): VNode {
  const element = useRef<HTMLDialogElement>(null)
  useLayoutEffect(() => {
    const dialog = element.current
    dialog?.showModal()
    // This gives the focus back to the button that opened it.
    return () => dialog?.close()
  }, [])
  // A browser may close it whatever its `cancel` event says.
  const onClose = (): void => (onDismiss ? onDismiss() : element.current?.showModal())
  return (
    <dialog ref={element} class="panel" aria-label={title} onClose={onClose}>
      <h2>
        <bdi>{title}</bdi>
      </h2>
      {children}
    </dialog>
  )
}

interface DialogButtonProps {
  readonly label: string
  /** Which row it acts on, for those who can't see the row. */
  readonly about?: string
  readonly needs?: Role
  readonly icon?: IconName
  readonly look?: 'primary' | 'danger' | 'small'
  /** The dialog. */
  readonly children: VNode
}

/** Nothing for a role that may not do it. */
export function DialogButton(props: DialogButtonProps): VNode | null {
  const { label, about, needs = 'operator', icon, look = '', children } = props
  const { showDialog } = useSession()
  if (!useMay(needs)) return null
  return (
    <button
      type="button"
      class={`button ${look}`}
      aria-label={about && `${label} ${about}`}
      onClick={() => showDialog(children)}
    >
      {icon && <Icon name={icon} />}
      {label}
    </button>
  )
}
