import { expect, onTestFinished, test } from 'vitest'
import { callsOn, gems, withRedis } from '../ledger/calls.js'
import { dump, hit, load, RAID, untilSettled } from '../recover/support.js'
import { GEM, startFleet, uniqueId } from '../support/fleet.js'
import { freshStores } from '../support/stores.js'
import { serverFarm } from './servers.js'

const copyTo = {
  'other databases on the same server': async () => (await freshStores()).mysqlUrls,
  'databases of the same names on another server': async (urls) => {
    const server = await (await serverFarm())()
    return Promise.all(urls.map((url) => server.createDatabase(new URL(url).pathname.slice(1))))
  },
}

test.for(Object.keys(copyTo))(
  'a copy in %s shares no key and no channel with the original',
  async (where) => {
    const original = await startFleet()
    onTestFinished(() => original.stop())
    const { redisUrl, mysqlUrls } = original.settings
    const [event, player] = [uniqueId('e'), uniqueId('p')]
    const battle = await original.create({ ...RAID, event })
    const [watching] = await hit(original, battle, ['ann'])
    const spectator = await original.connect(`/v1/watch?battle=${battle}`)
    spectator.send({ type: 'join', token: await original.ticket('dan', { role: 'spectator' }) })
    await spectator.next('joined')
    const copies = await copyTo[where](mysqlUrls)
    const dumps = await Promise.all(mysqlUrls.map(dump))
    for (const [shard, url] of copies.entries()) await load(url, dumps[shard])
    // Another database number only tells the senders apart here. Channels are common to all numbers.
    const sameRedis = Object.assign(new URL(redisUrl), { pathname: '/1' }).href
    const copy = await startFleet({ stores: { redisUrl: sameRedis, mysqlUrls: copies } })
    onTestFinished(() => copy.stop())

    /** Plays the battle out, and returns every name that Redis is sent meanwhile for it, its event or the player. */
    const namesUsedBy = (fleet, winner, amount) =>
      withRedis(redisUrl, async (redis) => {
        const names = new Set<string>()
        const monitor = await redis.monitor()
        monitor.on('monitor', (_time, args, _source, database) => {
          if ((database === '1') !== (fleet === copy)) return
          const isOurs = (arg) =>
            arg.startsWith('lasthit:') && [battle, event, player].some((id) => arg.includes(id))
          for (const name of args.filter(isOurs)) names.add(name)
        })
        // A node that is alone in a battle may skip the inbox.
        await fleet.battle(battle, await fleet.addNode())
        await hit(fleet, battle, ['bob', winner])
        await untilSettled(fleet, battle)
        await callsOn(fleet).grant(player, amount, { key: 'same key' })
        await expect.poll(() => [...names].some((name) => name.endsWith(':reply'))).toBe(true)
        monitor.disconnect()
        return [...names]
      })

    const ofCopy = await namesUsedBy(copy, 'tester', 1)
    expect([...watching.all('ended'), ...spectator.all('ended')]).toEqual([])
    expect(await original.ledgerOf(battle)).toEqual([])
    expect(await original.battle(battle)).toMatchObject({ status: 'active', state: { hp: 200 } })
    expect((await original.api('GET', `/v1/events/${event}/rankings/players`)).body.size).toBe(0)
    await copy.stop()

    const ofOriginal = await namesUsedBy(original, 'cat', 5)
    for (const socket of [watching, spectator])
      expect((await socket.next('ended')).outcome.winner).toBe('cat')
    expect(await original.inventory('cat')).toContainEqual(GEM)
    expect(await original.inventory('tester')).toEqual([])
    expect(await original.inventory(player)).toEqual(gems(5))
    expect(await original.breaches()).toEqual([])
    for (const part of ['inbox', 'news', 'mutex', 'board', 'reply'])
      for (const names of [ofOriginal, ofCopy])
        expect(names).toContainEqual(expect.stringContaining(`:${part}`))
    expect(ofCopy.filter((name) => ofOriginal.includes(name))).toEqual([])
  },
)
