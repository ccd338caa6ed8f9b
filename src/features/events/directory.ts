import { LasthitError } from '../../protocol/errors.js'
import { within } from '../../runtime/deadline.js'
import { isUnavailable } from '../../store/mysql/errors.js'
import type { Shards } from '../../store/mysql/shards.js'
import { type EventState, selectState } from './event-rows.js'

const LOOK_UP_MS = 1000

/** Tells defined events from those that are only a name, which must keep working while their shard is down. */
export class EventDirectory {
  readonly #shards: Shards
  /** A definition is never deleted. */
  readonly #defined = new Set<string>()

  constructor(shards: Shards) {
    this.#shards = shards
  }

  /** If its shard does not answer, an event counts as not defined unless this node knows better. */
  async find(id: string): Promise<EventState | undefined> {
    const reading = this.#shards.find(id)?.use((db) => selectState(db, id))
    if (!reading || this.#defined.has(id)) return reading
    const late = (): LasthitError => new LasthitError('unavailable', 'The event’s shard does not answer.')
    const event = await within(LOOK_UP_MS, reading, late).catch(unlessOutage)
    if (event) this.#defined.add(id)
    return event
  }

  /** Refuses a new battle for an event that is past its close. One that slips by ends too late to count. */
  async checkOpen(id: string): Promise<void> {
    const event = await this.find(id).catch(unlessOutage)
    if (event && event.now >= event.closesAt)
      throw new LasthitError('event_closed', `The event ${JSON.stringify(id)} has closed.`)
  }
}

function unlessOutage(error: unknown): undefined {
  if (!isUnavailable(error)) throw error
}
