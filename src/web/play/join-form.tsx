import type { VNode } from 'preact'
import type { JoinTerms } from '../../protocol/dev.js'
import type { Json } from '../../protocol/json.js'
import { isWar } from '../battle/views.js'
import { askDev } from './dev-api.js'
import { readFields, SchemaFields } from './schema-fields.js'
import { formOf } from './schema-forms.js'

const NAME_KEY = 'lasthit.name'

export interface Claims {
  readonly battle: string
  readonly sub: string
  readonly name: string
  readonly stats?: Json
}

interface JoinFormProps {
  readonly battle: string
  readonly terms: JoinTerms
  readonly view: unknown
  onJoin(claims: Claims): void
  onProblem(problem: string): void
}

/** The name is also the player's ID, unless the battle has rosters. */
export function JoinForm({ battle, terms, view, onJoin, onProblem }: JoinFormProps): VNode {
  const stats = formOf(terms.stats)
  const online = new Set(isWar(view) ? view.players.filter((one) => one?.online).map(({ id }) => id) : [])
  const seats = terms.seats.filter(({ player }) => !online.has(player))
  const join = async (form: HTMLFormElement): Promise<void> => {
    const data = new FormData(form)
    const name = String(data.get('name'))
    const claims = {
      battle,
      sub: String(data.get('seat') ?? name),
      name,
      stats: readFields(stats, form) ?? undefined,
    }
    // The client would take a refusal of these claims for a backend that is away, and ask again for ever.
    await askDev('ticket', claims)
    localStorage.setItem(NAME_KEY, name)
    onJoin(claims)
  }
  const submit = (event: SubmitEvent): void => {
    event.preventDefault()
    join(event.target as HTMLFormElement).catch(({ message }) => onProblem(message))
  }
  if (terms.seats.length > 0 && seats.length === 0) return <p class="dim">Every seat is taken.</p>
  return (
    <form class="play-row" onSubmit={submit}>
      <label class="play-field wide">
        <span class="label">Your name</span>
        <input
          name="name"
          defaultValue={localStorage.getItem(NAME_KEY) ?? ''}
          maxLength={32}
          autocomplete="off"
          required
        />
      </label>
      {seats.length > 0 && (
        <label class="play-field wide">
          <span class="label">Seat</span>
          <select name="seat">
            {seats.map(({ player, team }) => (
              <option key={player} value={player}>{`${team}: ${player}`}</option>
            ))}
          </select>
        </label>
      )}
      <SchemaFields form={stats} />
      <button type="submit" class="button primary">
        Join the fight
      </button>
    </form>
  )
}
