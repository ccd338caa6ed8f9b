import type { ComponentChildren, ComponentProps, VNode } from 'preact'
import { useId, useState } from 'preact/hooks'
import { Icon } from '../../parts/icon.js'
import { submitToAddress } from '../place.js'

interface Labelled {
  readonly label: string
  readonly hint?: string
}

export function Field({ label, hint, ...input }: Labelled & ComponentProps<'input'>): VNode {
  const id = useId()
  return (
    <div class="field">
      <label class="label" for={id}>
        {label}
      </label>
      <input id={id} autocomplete="off" {...input} />
      {hint && <small class="dim">{hint}</small>}
    </div>
  )
}

interface ChoiceProps extends Labelled {
  readonly name: string
  readonly options: readonly (readonly [value: string, label: string])[]
  readonly initial?: string
  readonly onChoose?: (value: string) => void
}

export function Choice({ label, name, options, initial, onChoose }: ChoiceProps): VNode {
  const id = useId()
  const [value, setValue] = useState(initial ?? options[0]?.[0])
  const choose = (chosen: string): void => {
    setValue(chosen)
    onChoose?.(chosen)
  }
  return (
    <div class="field">
      <label class="label" for={id}>
        {label}
      </label>
      <select id={id} name={name} value={value} onChange={(event) => choose(event.currentTarget.value)}>
        {options.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </div>
  )
}

/** Fields whose values go into the address. */
export function Filters({
  verb = 'Search',
  children,
}: {
  verb?: string
  children: ComponentChildren
}): VNode {
  return (
    // Back or a link may change the address, and the fields then start again from it.
    <form key={location.hash} class="fields" onSubmit={submitToAddress}>
      {children}
      <button type="submit" class="button">
        <Icon name="search" />
        {verb}
      </button>
    </form>
  )
}
