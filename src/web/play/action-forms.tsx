import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Json } from '../../client/index.js'
import { words } from '../format.js'
import { readFields, SchemaFields } from './schema-fields.js'
import { type Form, formsOf, type Schema } from './schema-forms.js'

/** Controls for a studio's own rules. They let a wrong value through, so that the rules' answer to it shows. */
export function ActionForms({ schema, act }: { schema: Schema; act(action: Json): void }): VNode {
  return (
    <div class="play-forms">
      {formsOf(schema).map((form, index) => (
        <ActionForm key={String(index)} {...{ form, act }} />
      ))}
    </div>
  )
}

function ActionForm({ form, act }: { form: Form; act(action: Json): void }): VNode {
  const [problem, setProblem] = useState('')
  const title = words(form.title || 'act')
  const submit = (event: SubmitEvent): void => {
    event.preventDefault()
    try {
      act(readFields(form, event.target as HTMLFormElement))
      setProblem('')
    } catch (error) {
      setProblem((error as Error).message)
    }
  }
  return (
    <form class="play-row" aria-label={title} onSubmit={submit}>
      <SchemaFields form={form} />
      <button type="submit" class="button primary">
        {title}
      </button>
      {problem && (
        <p class="problem" role="alert">
          {problem}
        </p>
      )}
    </form>
  )
}
