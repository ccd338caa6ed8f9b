import { Webhook } from 'standardwebhooks'
import { z } from 'zod'
import { LasthitError } from '../../protocol/errors.js'
import type { Settings } from '../../runtime/settings.js'
import type { Message } from './event.js'

const PREFIX = 'whsec_'
const MAKE_ONE = `make one with: echo ${PREFIX}$(openssl rand -base64 32)`

const MAX_RETRY_AFTER_MS = 60 * 60 * 1000

interface Refusal {
  readonly reason: string
  /** The least wait that the receiver asked for. */
  readonly retryAfterMs: number
}

/** The studio's receiver, spoken to by the Standard Webhooks convention. */
export class Endpoint {
  readonly timeoutMs: number
  readonly #url: string
  readonly #signers: readonly Webhook[]

  /** Null if no webhook is set. It throws if one is set wrong. */
  static from(
    settings: Pick<Settings, 'webhookUrl' | 'webhookSecret' | 'webhookTimeoutMs'>,
  ): Endpoint | null {
    const { webhookUrl: url, webhookSecret: secret, webhookTimeoutMs } = settings
    if (url === undefined) return null
    const fault = (message: string): LasthitError => new LasthitError('bad_settings', message)
    if (secret === undefined)
      throw fault(`LASTHIT_WEBHOOK_SECRET: is not set, and LASTHIT_WEBHOOK_URL needs it; ${MAKE_ONE}`)
    const secrets = secret.split(/[\s,]+/)
    if (!secrets.every(isSecret))
      throw fault(
        `LASTHIT_WEBHOOK_SECRET: must be ${PREFIX} and 24 to 64 bytes in base64, or a list of such; ${MAKE_ONE}`,
      )
    return new Endpoint(url, secrets, webhookTimeoutMs)
  }

  private constructor(url: string, secrets: readonly string[], timeoutMs: number) {
    this.timeoutMs = timeoutMs
    this.#url = url
    this.#signers = secrets.map((secret) => new Webhook(secret))
  }

  /** Returns why the message was not accepted, or null if it was. */
  async send({ id, body }: Message): Promise<Refusal | null> {
    const now = new Date()
    try {
      const response = await fetch(this.#url, {
        method: 'POST',
        headers: {
          'content-type': 'application/json',
          'user-agent': 'lasthit',
          'webhook-id': id,
          'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
          'webhook-signature': this.#signers.map((signer) => signer.sign(id, now, body)).join(' '),
        },
        body,
        redirect: 'manual',
        signal: AbortSignal.timeout(this.timeoutMs),
      })
      await response.body?.cancel()
      if (response.ok) return null
      return {
        reason: `status ${response.status}`,
        retryAfterMs: retryAfterMs(response.headers.get('retry-after')),
      }
    } catch (error) {
      const { name, message, cause } = error as Error & { cause?: NodeJS.ErrnoException }
      const reason =
        name === 'TimeoutError'
          ? `no answer in ${this.timeoutMs} ms`
          : (cause?.code ?? cause?.message ?? message)
      return { reason, retryAfterMs: 0 }
    }
  }
}

/** The header holds seconds or a date. */
function retryAfterMs(header: string | null): number {
  const waitMs = Number(header) * 1000 || Date.parse(header ?? '') - Date.now()
  return waitMs > 0 ? Math.min(Math.ceil(waitMs), MAX_RETRY_AFTER_MS) : 0
}

function isSecret(secret: string): boolean {
  const key = secret.slice(PREFIX.length)
  const bytes = Buffer.byteLength(key, 'base64')
  return secret.startsWith(PREFIX) && z.base64().safeParse(key).success && bytes >= 24 && bytes <= 64
}
