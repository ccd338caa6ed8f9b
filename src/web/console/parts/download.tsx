import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { Icon } from '../../parts/icon.js'
import { useSession } from '../session.js'

const KEEP_MS = 60_000

interface DownloadProps {
  /** Either way the server wrote it, and has guarded the cells that look like formulas. */
  readonly from: { readonly path: string } | { readonly text: string }
  readonly name: string
  readonly label: string
}

/** A plain link could not carry the key. */
export function Download({ from, name, label }: DownloadProps): VNode {
  const { api } = useSession()
  const [problem, setProblem] = useState('')
  const save = async (): Promise<void> => {
    setProblem('')
    const href = URL.createObjectURL('text' in from ? new Blob([from.text]) : await api.file(from))
    Object.assign(document.createElement('a'), { href, download: name }).click()
    setTimeout(() => URL.revokeObjectURL(href), KEEP_MS)
  }
  return (
    <>
      {problem && (
        <p class="problem" role="alert">
          {problem}
        </p>
      )}
      <button
        type="button"
        class="button small"
        onClick={() => save().catch((error) => setProblem(error.message))}
      >
        <Icon name="download" />
        {label}
      </button>
    </>
  )
}
