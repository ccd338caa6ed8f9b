import { createRemoteJWKSet, errors, type JWTVerifyGetKey, jwtVerify, SignJWT } from 'jose'
import { z } from 'zod'
import { LasthitError } from '../protocol/errors.js'
import { type Json, nestsDeeperThan, withoutBlanks } from '../protocol/json.js'
import { MAX_ACT_BYTES, MAX_JSON_DEPTH } from '../protocol/limits.js'
import { describeIssues, idSchema } from '../protocol/values.js'
import type { Settings } from '../runtime/settings.js'

const AUDIENCE = 'lasthit'
/** How far ahead the signer's clock may be. Some libraries set `nbf` to the moment of signing. */
const CLOCK_SKEW_SECONDS = 60
const PUBLIC_KEY_ALGORITHMS = ['RS256', 'PS256', 'ES256', 'ES384', 'EdDSA', 'Ed25519']

export const ticketSchema = z
  .object({
    sub: idSchema,
    battle: idSchema.optional(),
    anyBattle: z.boolean().optional(),
    name: z
      .string()
      .max(100)
      .overwrite((name) => name.toWellFormed())
      .optional(),
    stats: (z.record(z.string(), z.unknown()) as z.ZodType<Record<string, Json>>)
      .refine((stats) => !nestsDeeperThan(stats, MAX_JSON_DEPTH), { error: 'nests too deep', abort: true })
      .refine(
        (stats) => JSON.stringify(stats).length <= MAX_ACT_BYTES,
        `must fit in ${MAX_ACT_BYTES} characters`,
      )
      .optional(),
    role: z.enum(['player', 'spectator']).optional(),
  })
  .refine(
    ({ battle, anyBattle }) => (battle !== undefined) !== (anyBattle === true),
    'needs either battle or anyBattle: true',
  )

/** The claims of a ticket. */
export type Ticket = z.infer<typeof ticketSchema>

/** A studio's own check of a token. It returns the claims, or null to refuse. A throw tells the client to retry. */
export type VerifyTicket = (token: string) => Ticket | null | Promise<Ticket | null>

export function signTicket(secret: string, ticket: Ticket, lifeMs = 60 * 60 * 1000): Promise<string> {
  return new SignJWT(ticket)
    .setProtectedHeader({ alg: 'HS256' })
    .setAudience(AUDIENCE)
    .setExpirationTime(new Date(Date.now() + lifeMs))
    .sign(Buffer.from(secret))
}

function unauthorized(message: string): LasthitError {
  return new LasthitError('unauthorized', message)
}

function jwtVerifier({
  tokenSecret,
  jwksUrl,
}: Pick<Settings, 'tokenSecret' | 'jwksUrl'>): (token: string) => Promise<unknown> {
  if (!tokenSecret && !jwksUrl) {
    const what = 'an HS256 secret of 32 bytes or more, unless there is LASTHIT_JWKS_URL or verifyTicket'
    throw new LasthitError('bad_settings', `LASTHIT_TOKEN_SECRET: is not set; it takes ${what}`)
  }
  const hmac = { name: 'HMAC', hash: 'SHA-256' }
  const secret =
    tokenSecret && crypto.subtle.importKey('raw', Buffer.from(tokenSecret), hmac, false, ['verify'])
  // A key that is not in the set has it fetched again, at most once a second.
  const keySet = jwksUrl && createRemoteJWKSet(new URL(jwksUrl), { cooldownDuration: 1000 })
  const algorithms = [...(secret ? ['HS256'] : []), ...(keySet ? PUBLIC_KEY_ALGORITHMS : [])]
  const keyFor: JWTVerifyGetKey = async (header, token) => {
    if (secret && header.alg === 'HS256') return secret
    if (!keySet) throw new errors.JOSEAlgNotAllowed()
    const { coolingDown } = keySet
    return keySet(header, token).catch((error) => {
      // The set was not fetched for this ticket, whose key may be newer. A refusal would be for good.
      if (error instanceof errors.JWKSNoMatchingKey && coolingDown)
        throw new LasthitError('unavailable', "The ticket's key is not known yet.")
      if (error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWKSMultipleMatchingKeys)
        throw error
      throw new LasthitError('unavailable', `The keys for tickets can't be fetched: ${error.message}`)
    })
  }
  return async (token) => {
    try {
      const checks = { audience: AUDIENCE, algorithms, requiredClaims: ['exp'] }
      const { payload } = await jwtVerify(token, keyFor, { ...checks, clockTolerance: CLOCK_SKEW_SECONDS })
      // The tolerance would also make every ticket last longer.
      if (Number(payload.exp) <= Date.now() / 1000) throw new errors.JWTExpired('expired', payload)
      return payload
    } catch (error) {
      if (error instanceof errors.JWTExpired)
        throw new LasthitError('unauthorized', 'The ticket has expired.', { reason: 'expired' })
      if (error instanceof errors.JOSEError) throw unauthorized(`The ticket is not valid: ${error.message}`)
      throw error
    }
  }
}

export class Tickets {
  readonly #verify: (token: string) => unknown

  constructor(settings: Pick<Settings, 'tokenSecret' | 'jwksUrl'>, own?: VerifyTicket) {
    this.#verify = own ?? jwtVerifier(settings)
  }

  /** A ticket is good for its own role and battle alone. A null battle asks for a ticket to all of them. */
  async check(
    token: string | null | undefined,
    role: 'player' | 'spectator',
    battle: string | null,
  ): Promise<Ticket> {
    if (!token) throw unauthorized('The join has no token.')
    const claims = await this.#verify(token)
    if (!claims) throw unauthorized('The ticket was refused.')
    const { data: ticket, error } = ticketSchema.safeParse(withoutBlanks(claims))
    if (error) throw unauthorized(`The ticket's claims: ${describeIssues(error)}`)
    if ((ticket.role ?? 'player') !== role) throw unauthorized(`The ticket is not a ${role}'s.`)
    if (!ticket.anyBattle && ticket.battle !== battle) throw unauthorized('The ticket is for another battle.')
    return ticket
  }
}
