import { hmac } from 'k6/crypto'
import { b64encode } from 'k6/encoding'
import { TOKEN_SECRET } from './settings.js'

const LIFE_SECONDS = 24 * 60 * 60

const part = (value) => b64encode(JSON.stringify(value), 'rawurl')

/** An HS256 JWT, as a studio's backend would sign it. */
export function signTicket(claims) {
  const exp = Math.floor(Date.now() / 1000) + LIFE_SECONDS
  const signed = `${part({ alg: 'HS256', typ: 'JWT' })}.${part({ ...claims, aud: 'lasthit', exp })}`
  return `${signed}.${hmac('sha256', TOKEN_SECRET, signed, 'base64rawurl')}`
}
