import { vi } from 'vitest'
import { API_KEY, type Fleet, uniqueId } from '../support/fleet.js'

export const uploadOf = (name, content) => ({ name, base64: Buffer.from(content).toString('base64') })

/** A catalog whose boss `oni` falls to one hit for each 100 HP. It pays `prize` to the winner and `drops` to all. */
export function catalogFiles(rewards, hp = 100) {
  const drops = rewards.includes('drops') ? 'drops' : ''
  const header = 'id,hp,variance,critChance,cooldownMs,rewards.winner,rewards.participation'
  return [
    uploadOf('bosses.csv', `${header}\noni,${hp},0,0,0,prize,${drops}`),
    uploadOf('rewards.csv', `id,item,amount,weight\n${rewards}`),
  ]
}

/** Returns the new revision. */
export async function publish(fleet: Fleet, files) {
  const { from, digest, faults } = (await fleet.api('POST', '/v1/catalog/preview', { files })).body
  if (digest === null) throw new Error(JSON.stringify(faults))
  return (await fleet.api('POST', '/v1/catalog/revisions', { files, from, digest })).body.revision
}

export async function hit(fleet: Fleet, battle, ...players) {
  for (const player of players) await (await fleet.join(battle, player)).act(1)
}

/** A raid from the catalog that these players hit in turn, the last of them fatally. It has paid. */
export async function win(fleet: Fleet, ...players) {
  const battle = await fleet.create({ catalog: 'oni' }, { id: uniqueId() })
  await hit(fleet, battle, ...players)
  await fleet.tables.untilPaid(battle)
  return battle
}

export async function csvOf(fleet: Fleet, path) {
  return (await fetch(`${fleet.urlOf(0)}${path}`, { headers: { authorization: `Bearer ${API_KEY}` } })).text()
}

export const heldBy = async (fleet: Fleet, player) =>
  Object.fromEntries((await fleet.inventory(player)).map(({ item, amount }) => [item, amount]))

/** The routes that correct one revision. */
export function correctionsOf(fleet: Fleet, revision) {
  const path = `/v1/catalog/revisions/${revision}`
  const report = async (number = 1) => (await fleet.api('GET', `${path}/corrections/${number}`)).body
  const start = (right, number = 1) =>
    fleet.api('PUT', `${path}/corrections/${number}`, { right, reason: 'a wrong table' })
  const until = (holds, number = 1) =>
    vi.waitUntil(() => report(number).then((now) => holds(now) && now), { timeout: 60_000, interval: 50 })
  return {
    path,
    start,
    until,
    report,
    preview: async (right) => (await fleet.api('GET', `${path}/correction-preview?right=${right}`)).body,
    async apply(right, number = 1) {
      await start(right, number)
      return until(({ status }) => status === 'done', number)
    },
  }
}
