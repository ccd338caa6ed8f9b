import { type Fleet, uniqueId } from '../support/fleet.js'

/** Calls the API with a key. Each call gives a reason, unless `reason` is null. */
export function callerWith(fleet: Fleet, key: string) {
  return async (method, path, body = undefined, { node = 0, reason = 'a test', headers = {} } = {}) => {
    const response = await fetch(`${fleet.urlOf(node)}${path}`, {
      method,
      headers: {
        authorization: `Bearer ${key}`,
        'idempotency-key': uniqueId(),
        ...(reason !== null && { 'lasthit-reason': encodeURIComponent(reason) }),
        ...headers,
      },
      body: JSON.stringify(body),
    })
    const text = await response.text()
    const parsed = response.headers.get('content-type').includes('json') ? JSON.parse(text) : text
    return { status: response.status, code: parsed.error?.code, body: parsed }
  }
}

/** A new staff key, with `call` to use it. */
export async function hire(fleet: Fleet, role: string, name = uniqueId(role)) {
  const { status, body } = await fleet.api('POST', '/v1/staff-keys', { name, role })
  if (status !== 201) throw new Error(`Making a key gave ${status}: ${JSON.stringify(body)}`)
  const revoke = () => fleet.api('DELETE', `/v1/staff-keys/${encodeURIComponent(name)}`)
  return { name, key: body.key, call: callerWith(fleet, body.key), revoke }
}

/** The entries that a search finds, oldest first. */
export async function logOf(fleet: Fleet, query = {}) {
  const { body } = await fleet.api('GET', `/v1/staff-log?${new URLSearchParams({ limit: '500', ...query })}`)
  return body.entries.toReversed()
}
