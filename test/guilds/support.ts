import { listBranches } from '../../src/features/guilds/xa/xid.js'
import { Shards } from '../../src/store/mysql/shards.js'
import { uniqueId } from '../support/fleet.js'
import { startProxy } from '../support/proxy.js'

/** A new ID that lives on this shard. */
export function idOn(fleet, shard, prefix) {
  for (;;) {
    const id = uniqueId(prefix)
    if (fleet.shardOf(id) === shard) return id
  }
}

export function guildApi(fleet) {
  const call = (method, guild, player, node) =>
    fleet.api(
      method,
      `/v1/guilds/${encodeURIComponent(guild)}/members/${encodeURIComponent(player)}`,
      undefined,
      { node },
    )
  return {
    async create(shard = 0) {
      const id = idOn(fleet, shard, 'g')
      await fleet.api('PUT', `/v1/guilds/${id}`, {})
      return id
    },
    join: (guild, player, node = 0) => call('PUT', guild, player, node),
    leave: (guild, player, node = 0) => call('DELETE', guild, player, node),
    members: async (guild) =>
      (await fleet.api('GET', `/v1/guilds/${guild}`)).body.members.map(({ player }) => player),
    guildOf: async (player) =>
      (await fleet.api('GET', `/v1/players/${encodeURIComponent(player)}/guild`)).body.guild,
  }
}

export function openShards(mysqlUrls) {
  return new Shards({ mysqlUrls, mysqlTls: false })
}

export async function preparedBranches(shards) {
  return (await Promise.all(shards.all.map(listBranches))).flat()
}

/** A proxy in front of each shard. */
export async function proxyShards(mysqlUrls) {
  const proxies = await Promise.all(mysqlUrls.map(startProxy))
  return {
    proxies,
    mysqlUrls: proxies.map(({ url }) => url),
    stop: () => Promise.all(proxies.map((one) => one.stop())),
  }
}
