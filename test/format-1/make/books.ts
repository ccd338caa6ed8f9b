import { GEM } from '../../support/fleet.js'
import type { Recorder } from './recorder.js'

export const GUILDS = { red: ['ann', 'bob'], blue: ['cat', 'dan'], green: ['jon', 'kim', 'owed'] }

export async function guilds(studio: Recorder) {
  for (const [id, members] of Object.entries(GUILDS)) {
    await studio.call('PUT', `/v1/guilds/${id}`, { name: `${id}組` })
    for (const player of members) await studio.call('PUT', `/v1/guilds/${id}/members/${player}`)
  }
  await studio.call('PUT', '/v1/guilds/red/members/eve')
  await studio.call('DELETE', '/v1/guilds/red/members/eve')
}

export async function ledgers(studio: Recorder) {
  const gems = (amount) => [{ ...GEM, amount }]
  for (const player of ['ann', 'bob', 'fay']) {
    const path = `/v1/players/${player}`
    await studio.write('POST', `${path}/grants`, { items: gems(500), reason: 'ログイン' }, 'login-1')
    await studio.write('POST', `${path}/spends`, { items: gems(120) }, 'shop-1')
  }
  const draw = { spend: gems(300), grant: [{ item: 'sword', amount: 1 }], reason: 'gacha' }
  await studio.write('POST', '/v1/players/fay/exchanges', draw, 'draw-1')
  await studio.write('POST', '/v1/players/fay/spends', { items: gems(100) }, 'shop-2')
  await studio.write('PUT', '/v1/players/fay/ledger/2/reversal', { reason: 'charged twice' })
}
