import type { VNode } from 'preact'
import type { Json } from '../../protocol/json.js'
import type { Field, Form } from './schema-forms.js'

export function SchemaFields({ form }: { form: Form }): VNode {
  return (
    <>
      {form.fields.map((field) => (
        // biome-ignore lint/a11y/noLabelWithoutControl: Control is an input or a select.
        <label key={field.name} class="play-field">
          <span class="label">{field.name}</span>
          <Control {...field} />
        </label>
      ))}
    </>
  )
}

/** The value that a form's `SchemaFields` hold. */
export function readFields(form: Form, element: HTMLFormElement): Json {
  return form.toValue(new FormData(element).getAll('field').map(String))
}

function Control({ kind, required, choices, default: usual }: Field): VNode {
  const hint = usual !== undefined ? JSON.stringify(usual) : kind === 'json' ? 'JSON' : ''
  if (kind === 'number') return <input name="field" type="number" step="any" placeholder={hint} />
  if (kind !== 'choice') return <input name="field" autocomplete="off" placeholder={hint} />
  return (
    <select name="field">
      {!required && <option value="">{hint}</option>}
      {choices.map((choice) => (
        <option key={String(choice)} value={JSON.stringify(choice)}>
          {String(choice)}
        </option>
      ))}
    </select>
  )
}
