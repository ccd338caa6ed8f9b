function required(name, what) {
  if (!__ENV[name]) throw new Error(`${name} is not set; it takes ${what}`)
  return __ENV[name]
}

export const BASE_URL = required('LASTHIT_URL', 'the http:// or https:// URL of a node').replace(/\/+$/, '')
export const TOKEN_SECRET = required('LASTHIT_TOKEN_SECRET', 'the secret that signs tickets')
export const API_KEY = required('LASTHIT_API_KEY', 'the bearer key for the HTTP API')

const DEFAULTS = {
  BATTLES: 4,
  PLAYERS: 100,
  SPECTATORS: 0,
  RATE: 2,
  JOIN_SECONDS: 5,
  PLAY_SECONDS: 20,
  STORMS: 0,
  GRACE_SECONDS: 30,
  JOIN_P99_MS: 2000,
  ACK_P99_MS: 250,
  REWARD_P99_MS: 2000,
}

/** A scenario's numbers: the defaults, then its own, then any `-e NAME=value`. */
export function readPlan(own) {
  const plan = { ...DEFAULTS, ...own }
  for (const name of Object.keys(DEFAULTS)) {
    if (__ENV[name]) plan[name] = Number(__ENV[name])
    if (!(plan[name] >= 0)) throw new Error(`${name} takes a number of 0 or more, not ${__ENV[name]}`)
  }
  if (plan.RATE === 0) throw new Error('RATE takes a number above 0')
  if (plan.PLAYERS < 4) throw new Error('PLAYERS takes a number of 4 or more')
  return plan
}
