import { LasthitError } from '../../protocol/errors.js'
import { type Fields, hrefOf, SERVER } from '../address.js'

/** Longer than a node waits for any store. */
const GIVE_UP_MS = 60_000

export interface Call {
  readonly method?: 'GET' | 'POST' | 'PUT' | 'DELETE'
  /** Below `/v1/`. */
  readonly path: string
  readonly body?: object
  readonly headers?: Readonly<Record<string, string>>
}

/** A template tag for a path with IDs in it. */
export function path(parts: TemplateStringsArray, ...ids: (string | number)[]): string {
  return String.raw(parts, ...ids.map((id) => encodeURIComponent(String(id).toWellFormed())))
}

export function query(fields: Fields): string {
  return hrefOf(fields).replace('#', '?')
}

/** The server said no, so nothing was done. After any other failure, nobody knows. */
export class Refusal extends LasthitError {}

export class Api {
  readonly #key: string
  readonly #onRejected: () => void

  constructor(key: string, onRejected: () => void) {
    this.#key = key
    this.#onRejected = onRejected
  }

  async json<Reply>(call: Call): Promise<Reply> {
    return (await this.#fetch(call)).json().catch(noAnswer)
  }

  async file(call: Call): Promise<Blob> {
    return (await this.#fetch(call)).blob().catch(noAnswer)
  }

  async #fetch({ method, path, body, headers }: Call): Promise<Response> {
    const response = await fetch(`${SERVER}v1/${path}`, {
      method,
      headers: { ...headers, authorization: `Bearer ${this.#key}` },
      body: JSON.stringify(body),
      cache: 'no-store',
      signal: AbortSignal.timeout(GIVE_UP_MS),
    }).catch(noAnswer)
    if (response.ok) return response
    if (response.status === 401) this.#onRejected()
    // A proxy's own errors are not JSON.
    const reply = await response.json().catch(() => null)
    const { code = 'unavailable', message = `The answer was HTTP ${response.status}.` } = reply?.error ?? {}
    throw new (response.status < 500 && reply?.error ? Refusal : LasthitError)(code, message)
  }
}

function noAnswer(cause: unknown): never {
  throw new LasthitError('unavailable', 'The server did not answer.', { cause })
}

/** `crypto.randomUUID` exists only under HTTPS, which a console on a private network may lack. */
export function randomId(): string {
  return [...crypto.getRandomValues(new Uint32Array(2))].map((part) => part.toString(36)).join('')
}
