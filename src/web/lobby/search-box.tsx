import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { MAX_SEARCH_CHARS, SEARCH_FIELDS, type SearchField } from '../../protocol/lobby.js'
import { amendAddress } from '../address.js'
import { words } from '../format.js'

const TYPING_MS = 400

/** The search lives in the address, which follows the box once typing stops. */
export function SearchBox({ search, by }: { search: string; by?: SearchField }): VNode {
  const [typed, setTyped] = useState<string | null>(null)
  const text = typed ?? search
  const send = (): void => amendAddress({ search: text.trim(), page: null })
  useEffect(() => {
    if (typed === null) return
    const timer = setTimeout(() => amendAddress({ search: typed.trim(), page: null }), TYPING_MS)
    return () => clearTimeout(timer)
  }, [typed])
  // Back or a link has changed the search.
  useEffect(() => {
    const yieldToAddress = (event: Event): void => {
      if (event.isTrusted) setTyped(null)
    }
    addEventListener('hashchange', yieldToAddress)
    return () => removeEventListener('hashchange', yieldToAddress)
  }, [])
  const submit = (event: Event): void => {
    event.preventDefault()
    send()
  }
  return (
    <search>
      <form class="search" onSubmit={submit}>
        <input
          type="search"
          aria-label="Search battles"
          placeholder={by ? `Find by ${by}` : 'Player, boss, guild, event…'}
          maxLength={MAX_SEARCH_CHARS}
          value={text}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
        <select
          aria-label="Search by"
          value={by ?? ''}
          onChange={(event) => amendAddress({ by: event.currentTarget.value, page: null })}
        >
          <option value="">Anything</option>
          {SEARCH_FIELDS.map((field) => (
            <option key={field} value={field}>
              {words(field)}
            </option>
          ))}
        </select>
      </form>
    </search>
  )
}
