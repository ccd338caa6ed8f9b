// Apart from the schemas in staff.ts, so that the console bundles no validator.

/** Each may do all that those before it may. */
export const ROLES = ['support', 'operator', 'admin'] as const
export type Role = (typeof ROLES)[number]

export function hasRole(role: Role, least: Role): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf(least)
}

/** Its value is `encodeURIComponent(reason)`. A `reason` in the body does as well. */
export const REASON_HEADER = 'lasthit-reason'
export const MAX_REASON_CHARS = 500
