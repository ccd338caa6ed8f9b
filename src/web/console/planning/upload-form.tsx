import type { ComponentChildren, VNode } from 'preact'
import { useState } from 'preact/hooks'
import { Icon } from '../../parts/icon.js'
import { Choice, Field } from '../parts/field.js'
import { Callout } from '../parts/page.js'
import { valuesOf } from '../place.js'
import type { Upload } from '../replies.js'

/** In base64, this is what a request of 1 MiB holds. */
const MAX_KIB = 750

const ENCODINGS = [
  ['', 'UTF-8'],
  ['shift_jis', 'Shift JIS'],
  ['euc-kr', 'EUC-KR'],
  ['gbk', 'GBK'],
  ['big5', 'Big5'],
  ['windows-1252', 'Windows-1252'],
] as const

export interface Chosen {
  readonly files: readonly Upload[]
  /** Those that are filled in. */
  readonly fields: Readonly<Record<string, string | undefined>>
}

interface UploadFormProps {
  readonly label: string
  readonly multiple?: boolean
  /** Null as soon as the form is touched, so that no preview outlives what it was made from. */
  onChosen(chosen: Chosen | null): void
  readonly children?: ComponentChildren
}

export function UploadForm({ label, multiple, onChosen, children }: UploadFormProps): VNode {
  const [problem, setProblem] = useState('')
  const touch = (): void => {
    setProblem('')
    onChosen(null)
  }
  const submit = (event: SubmitEvent): void => {
    event.preventDefault()
    touch()
    readForm(event.target as HTMLFormElement).then(onChosen, (error) => setProblem(error.message))
  }
  return (
    <>
      <form class="fields" onSubmit={submit} onInput={touch}>
        <Field
          label={label}
          name="files"
          type="file"
          accept=".csv,.tsv,.xlsx,.json"
          multiple={multiple}
          required
          // A browser ignores the choice of the same file again, although it has been mended since.
          onClick={(event) => {
            event.currentTarget.value = ''
            touch()
          }}
        />
        {children}
        <Choice label="Encoding of CSV" name="encoding" options={ENCODINGS} />
        <button type="submit" class="button">
          <Icon name="check" />
          Check
        </button>
      </form>
      {problem && <Callout tone="bad">{problem}</Callout>}
    </>
  )
}

async function readForm(form: HTMLFormElement): Promise<Chosen> {
  const files = new FormData(form).getAll('files') as File[]
  if (files.reduce((bytes, { size }) => bytes + size, 0) > MAX_KIB * 1024)
    throw new Error(`An upload may have ${MAX_KIB} KiB. For more, use the command line.`)
  const fields = Object.fromEntries(Object.entries(valuesOf(form)).filter(([, value]) => value !== ''))
  return { files: await Promise.all(files.map(readFile)), fields }
}

async function readFile(file: File): Promise<Upload> {
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name} has changed since it was chosen. Choose it again.`)
  })
  const binary = Array.from(new Uint8Array(bytes), (byte) => String.fromCharCode(byte)).join('')
  return { name: file.name, base64: btoa(binary) }
}
