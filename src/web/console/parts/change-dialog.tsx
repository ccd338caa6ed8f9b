import type { ComponentChildren, VNode } from 'preact'
import { useState } from 'preact/hooks'
import { MAX_REASON_CHARS, REASON_HEADER } from '../../../protocol/roles.js'
import { Icon } from '../../parts/icon.js'
import { valuesOf } from '../place.js'
import { useSession } from '../session.js'
import { type Attempt, type Change, readUnconfirmed, useChange } from '../use-change.js'
import { Dialog } from './dialog.js'
import { Field } from './field.js'

interface ChangeDialogProps<Reply> {
  readonly title: string
  /** The words on the button. */
  readonly verb: string
  /** It can't be undone. */
  readonly isFinal?: boolean
  /** False until the effect can be shown. */
  readonly isReady?: boolean
  readonly reasonHint?: string
  /** `fields` has the form's named fields. */
  change(reason: string, fields: Readonly<Record<string, string>>): Change
  readonly onDone?: (reply: Reply) => void
  /** Its fields, and what it would do. */
  readonly children?: ComponentChildren
}

/** Every change goes through this: it shows the effect, asks for a reason, and does it once. */
export function ChangeDialog<Reply>(props: ChangeDialogProps<Reply>): VNode {
  const { title, verb, isFinal, isReady = true, change, onDone, children } = props
  const { showDialog } = useSession()
  const { isSending, isUnconfirmed, problem, send, forget } = useChange<Reply>((reply) => {
    showDialog(null)
    onDone?.(reply)
  })
  const submit = (event: SubmitEvent): void => {
    event.preventDefault()
    const { reason = '', ...fields } = valuesOf(event.target as HTMLFormElement)
    const made = change(reason, fields)
    const isInBody = made.body && 'reason' in made.body
    send({ title, ...made, headers: isInBody ? {} : { [REASON_HEADER]: encodeURIComponent(reason) } })
  }
  const dismiss = (): void => {
    forget()
    showDialog(null)
  }
  const isLocked = isSending || isUnconfirmed
  return (
    <Dialog title={title} onDismiss={isLocked ? undefined : dismiss}>
      <form class="stack" onSubmit={submit}>
        <fieldset class="stack" disabled={isLocked}>
          {children}
          <Field
            label="Reason"
            hint={props.reasonHint ?? 'It goes into the staff log, under your name.'}
            name="reason"
            maxLength={MAX_REASON_CHARS}
            pattern=".*\S.*"
            required
          />
        </fieldset>
        {(problem || isUnconfirmed) && <Problem problem={problem} isUnconfirmed={isUnconfirmed} />}
        <div class="buttons">
          {isFinal && <span class="final">This can’t be undone.</span>}
          <button type="button" class="button" disabled={isSending} onClick={dismiss}>
            {isUnconfirmed ? 'Give up' : 'Back'}
          </button>
          <button
            type="submit"
            class={isFinal ? 'button primary danger' : 'button primary'}
            disabled={isSending || !(isReady || isUnconfirmed)}
          >
            {isUnconfirmed ? 'Try again' : verb}
          </button>
        </div>
      </form>
    </Dialog>
  )
}

/** For an attempt whose own dialog went with a reload. */
export function UnconfirmedDialog(): VNode {
  const { caller, showDialog } = useSession()
  const [attempt] = useState(readUnconfirmed(caller) as Attempt)
  const { isSending, problem, send, forget } = useChange(() => showDialog(null))
  const giveUp = (): void => {
    forget()
    showDialog(null)
  }
  return (
    <Dialog title={attempt.title}>
      <Problem problem={problem} isUnconfirmed />
      <div class="buttons">
        <button type="button" class="button" disabled={isSending} onClick={giveUp}>
          Give up
        </button>
        <button type="button" class="button primary" disabled={isSending} onClick={() => send(attempt)}>
          Try again
        </button>
      </div>
    </Dialog>
  )
}

function Problem({ problem, isUnconfirmed }: { problem: string | null; isUnconfirmed: boolean }): VNode {
  return (
    <p class={isUnconfirmed ? 'callout warn' : 'callout bad'} role="alert">
      <Icon name="alert" />
      <span>
        {problem}{' '}
        {isUnconfirmed &&
          'This may or may not have been done. Trying again is safe: it counts once, unless a colleague has undone it since.'}
      </span>
    </p>
  )
}

/** What a change would do, a line for each consequence. */
export function Effect({ children }: { children: ComponentChildren }): VNode {
  return (
    <section class="effect" aria-label="What will happen">
      <h3 class="label">What will happen</h3>
      <ul>{children}</ul>
    </section>
  )
}
