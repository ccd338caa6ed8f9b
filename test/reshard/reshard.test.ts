import { createConnection } from 'mysql2/promise'
import { describe, expect, onTestFinished, test } from 'vitest'
import { Membership } from '../../src/features/guilds/membership.js'
import { createServer, migrate, reshard } from '../../src/index.js'
import { sortTables } from '../../src/ops/reshard/tables.js'
import { ShardMap } from '../../src/store/mysql/shard-map.js'
import { guildApi, idOn, openShards, proxyShards } from '../guilds/support.js'
import { ATTACK, flatRaid, GEM, startFleet } from '../support/fleet.js'
import { spawnNode } from '../support/node-process.js'
import { fleetWithSpares, movingId, ownedRows, seedBalances } from './support.js'

const apply = (settings, request = {}) => reshard(settings, { action: 'apply', ...request })

test('going from two shards to three keeps every balance, key, guild, ranking and battle', async () => {
  const [owed, fighter, joiner] = [movingId('owed', 0), movingId('fighter', 1), movingId('joiner', 1)]
  const onGrant = ({ player }) => {
    if (player === owed) throw new Error('not yet')
  }
  const { fleet, grown, stores } = await fleetWithSpares({ nodes: 1, options: { onGrant } })
  const guilds = guildApi(fleet)
  const players = Array.from({ length: 30 }, (_, at) => `player-${at}`)
  const grant = (on, player) =>
    on.api(
      'POST',
      `/v1/players/${player}/grants`,
      { items: [{ item: 'gem', amount: 2 ** 52 + player.length }], reason: 'gift' },
      { headers: { 'idempotency-key': 'gift' } },
    )
  const receipts = await Promise.all(players.map((player) => grant(fleet, player)))
  const guild = movingId('g', 0)
  await fleet.api('PUT', `/v1/guilds/${guild}`, {})
  await Promise.all([fighter, ...players].map((player) => guilds.join(guild, player)))
  const hit = async (player, hp) => {
    const battle = await fleet.create({ ...flatRaid({ hp }), event: 'spring' }, { id: movingId('b', 0) })
    const socket = await fleet.join(battle, player)
    socket.send({ type: 'act', seq: 1, action: ATTACK })
    await socket.next(hp > 100 ? 'ack' : 'ended')
    return battle
  }
  const [, , open] = await Promise.all([hit(fighter, 100), hit(owed, 100), hit(fighter, 1000)])
  await expect.poll(() => fleet.inventory(fighter)).toEqual([GEM])
  await fleet.stop()

  // A join that was decided, and whose player's branch is still prepared.
  const behind = await proxyShards(fleet.settings.mysqlUrls)
  const dying = openShards(behind.mysqlUrls)
  const holding = behind.proxies[0].hold('ONE PHASE')
  const joining = new Membership(dying).join(guild, joiner).catch(() => {})
  await (await holding).dropReply()
  await joining.then(() => dying.close()).then(behind.stop)

  const before = await ownedRows(grown.mysqlUrls)
  const preview = []
  await reshard(grown, { say: (line) => preview.push(line) })
  expect(preview[0]).toBe('From 2 to 3 shards: 1364 of 4096 buckets move.')
  const movers = [fighter, ...players].filter((player) => new ShardMap(3).indexOf(player) === 2)
  expect(preview).toContain(`  lasthit_balances: ${movers.length} of 31 rows move`)
  expect(preview.join('\n')).toMatch(/not yet paid in full: 2.*\n.*undecided: 1/)
  expect(await ownedRows(grown.mysqlUrls)).toEqual(before)

  await apply(grown)
  const after = await ownedRows(grown.mysqlUrls)
  expect(after.filter(({ owner }) => owner !== joiner)).toEqual(
    before.map((row) => ({ ...row, shard: new ShardMap(3).indexOf(row.owner) })),
  )
  await expect(createServer(fleet.settings)).rejects.toMatchObject({ code: 'shard_mismatch' })

  const next = await startFleet({ nodes: 0, stores, options: { replyCacheMs: 1 } })
  onTestFinished(next.stop)
  // Has every old grant delivered again.
  const ended = await next.everywhere(`SELECT id FROM lasthit_battles WHERE status = 'ended'`)
  for (const { id } of ended) await next.tables.queueJob(id, 'pay')
  await next.addNode()
  await next.tables.untilNoJobs(['pay'])
  expect([await next.inventory(fighter), await next.inventory(owed)]).toEqual([[GEM], [GEM]])
  expect(await Promise.all(players.map((player) => grant(next, player)))).toEqual(receipts)
  for (const player of players)
    expect(await next.inventory(player)).toEqual([{ item: 'gem', amount: 2 ** 52 + player.length }])
  expect((await next.join(open, fighter)).joined).toMatchObject({ lastSeq: 1, state: { hp: 900 } })
  expect(await guildApi(next).members(guild)).toHaveLength(32)
  expect(await guildApi(next).guildOf(joiner)).toBe(guild)
  const total = async (board, id) =>
    (await next.api('GET', `/v1/events/spring/rankings/${board}/${id}`)).body.total
  await expect
    .poll(() => Promise.all([total('players', owed), total('players', fighter), total('guilds', guild)]))
    .toEqual([100, 100, 100])
  expect(await next.breaches()).toEqual([])
})

test("every one of Lasthit's tables either moves or is declared local", async () => {
  const { fleet, grown } = await fleetWithSpares()
  const shards = openShards(fleet.settings.mysqlUrls)
  onTestFinished(() => shards.close())
  expect((await sortTables(shards.all[0], {})).owners).toMatchObject({
    lasthit_battles: 'id',
    lasthit_ledger: 'player_id',
  })
  await fleet.sql(0, 'CREATE TABLE lasthit_novelty (serial INT PRIMARY KEY, player_id VARBINARY(128))')
  await expect(reshard(grown)).rejects.toThrow("lasthit_novelty, which this version can't place")
})

test('a row of each table goes with its owner, and the new shard learns of erasures and their count', async () => {
  const { fleet, grown, stores } = await fleetWithSpares()
  const owner = movingId('o', 0)
  const tables = await fleet.sql(
    0,
    `SELECT TABLE_NAME AS name, COLUMN_NAME AS first FROM information_schema.COLUMNS
    WHERE TABLE_SCHEMA = DATABASE() AND ORDINAL_POSITION = 1 AND RIGHT(COLUMN_NAME, 3) = '_id'`,
  )
  // IGNORE gives every other column its empty value.
  for (const { name, first } of tables)
    await fleet.sql(0, 'INSERT IGNORE INTO ?? (??) VALUES (?)', [name, first, owner])
  await fleet.tables.recordErasure('zoe')
  await fleet.tables.setPulse(0, 'erasures = 7')
  await fleet.tables.setPulse(1, 'erasures = 3')
  const before = await ownedRows(grown.mysqlUrls)
  expect(before).toHaveLength(tables.length)

  await apply(grown)
  expect(await ownedRows(grown.mysqlUrls)).toEqual(before.map((row) => ({ ...row, shard: 2 })))
  const next = await startFleet({ nodes: 0, stores })
  expect(await next.sql(2, 'SELECT erasures FROM lasthit_0_pulse')).toEqual([{ erasures: 7 }])
  expect(await next.sql(2, 'SELECT player FROM lasthit_erasures')).toEqual([{ player: 'zoe' }])
})

describe("a studio's tables", () => {
  test('arrive with every value as it was, under its own shardOf, on two new shards at once', async () => {
    // Buckets 0, 1, 4 and 8 belong to shards 0, 1, 2 and 3 of four. Of two, shard 0 has all but bucket 1.
    const shardOf = (id) => ({ ann: 0, Ann: 4, 'ann ': 8, 勇者: 4, '9007199254740993': 4, bob: 1 })[id] ?? 0
    const { fleet, grown } = await fleetWithSpares({ spares: 2, options: { shardOf } })
    await fleet.everywhere(`CREATE TABLE \`my items\` (serial BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
      owner VARCHAR(40) CHARACTER SET utf8mb4, big BIGINT, money DECIMAL(40,10), f FLOAT, d DOUBLE, bytes LONGBLOB,
      legacy VARCHAR(9) CHARACTER SET cp932, doc JSON, at TIMESTAMP(6) NULL, day DATE, bits BIT(12), kind ENUM('2','1'),
      tags SET('a','b'), spot POINT, y YEAR, twice BIGINT AS (serial2 * 2) STORED, serial2 INT, KEY (owner))`)
    await fleet.everywhere('CREATE TABLE wallets (uid BIGINT PRIMARY KEY)')
    await fleet.everywhere(
      'CREATE TABLE coins (uid BIGINT, FOREIGN KEY (uid) REFERENCES wallets (uid) ON DELETE CASCADE)',
    )
    await fleet.everywhere('CREATE TABLE banners (title TEXT)')
    for (const [at, owner] of ['ann', 'Ann', 'ann ', '勇者', null].entries()) {
      await fleet.sql(
        0,
        `INSERT INTO \`my items\` VALUES (18446744073709551600 + ${at}, ?, -9007199254740993,
        123456789012345678901234567890.0000000001, 1.2345678, 0.1e0 + 0.2e0, CONCAT(0xff00fe27, REPEAT(0x80, ?)), _cp932 0xED40,
        '{"n": 9007199254740993, "s": "竜"}', '2027-03-14 02:30:00.000001', '1000-01-01', b'100000000001', '1', 'a,b',
        POINT(1.5, 2), 2027, DEFAULT, 21)`,
        [owner, owner === 'Ann' ? 9_000_000 : 1],
      )
    }
    await fleet.sql(0, `INSERT INTO \`my items\` (serial, owner, bytes) VALUES (5, 'Ann', '')`)
    for (const table of ['wallets', 'coins', 'coins'])
      await fleet.sql(0, `INSERT INTO ${table} VALUES (9007199254740992), (9007199254740993)`)

    const read = async (select) => {
      const rows = []
      for (const [shard, uri] of grown.mysqlUrls.entries()) {
        const connection = await createConnection({
          uri,
          supportBigNumbers: true,
          bigNumberStrings: true,
          dateStrings: true,
          jsonStrings: true,
        })
        const [found] = await connection.query(select).catch(() => [[]])
        rows.push(...found.map((row) => ({ ...row, shard })))
        await connection.end()
      }
      return rows
    }
    const items = async () =>
      (
        await read(
          `SELECT serial, owner, big, money, f * 1e0, d, SHA2(bytes, 256), HEX(legacy), doc, at, day, bits, kind, tags, spot, y, twice FROM \`my items\``,
        )
      ).sort((a, b) => a.serial.localeCompare(b.serial))
    const before = await items()
    expect(before).toHaveLength(6)
    const lines = []
    await apply(
      { ...grown, playerTables: { 'my items': 'owner', coins: 'uid', wallets: 'uid' } },
      { say: (line) => lines.push(line) },
    )
    expect(await items()).toEqual(before.map((row, at) => ({ ...row, shard: [0, 2, 3, 2, 0, 2][at] })))
    const [stays, moves] = [
      { uid: '9007199254740992', shard: 0 },
      { uid: '9007199254740993', shard: 2 },
    ]
    expect(await read('SELECT uid FROM coins')).toEqual([stays, stays, moves, moves])
    expect(lines).toContain('These stay where they are, unless you name them with --table: banners')
    expect(lines).toContain('Verified my items: 4 of 4 rows')
  })

  test('are refused if they cannot be moved safely', async () => {
    const { fleet, grown } = await fleetWithSpares()
    const refusal = (playerTables) => apply({ ...grown, playerTables }).catch((error) => error.message)
    await fleet.everywhere('CREATE TABLE pets (player_id VARCHAR(40), born DATE)')
    expect(await refusal({ cats: 'player_id' })).toMatch('cats is not on MySQL shard 0')
    expect(await refusal({ pets: 'uid' })).toMatch('pets has no column uid')
    expect(await refusal({ pets: 'born' })).toMatch('has its IDs as date')
    expect(await refusal({ lasthit_ledger: 'item' })).toMatch("Lasthit's own table")
    await fleet.sql(0, 'INSERT INTO pets VALUES (?, NULL)', [idOn(fleet, 1, 'p')])
    expect(await refusal({ pets: 'player_id' })).toMatch('who lives on shard 1')
    await fleet.sql(1, 'ALTER TABLE pets ADD name TEXT')
    expect(await refusal({ pets: 'player_id' })).toMatch('other columns on MySQL shard 1')
    await migrate(fleet.settings)
  })

  test('stop the move if their keys clash, and cancelling opens the old shards as they were', async () => {
    const { fleet, grown } = await fleetWithSpares()
    await seedBalances(fleet, 30)
    await fleet.everywhere('CREATE TABLE pets (serial INT AUTO_INCREMENT PRIMARY KEY, player_id VARCHAR(40))')
    for (const shard of [0, 1])
      await fleet.sql(shard, 'INSERT INTO pets (player_id) VALUES (?)', [movingId('p', shard)])
    const before = await ownedRows(grown.mysqlUrls)
    await expect(apply({ ...grown, playerTables: { pets: 'player_id' } })).rejects.toMatchObject({
      code: 'key_clash',
    })
    await expect(migrate(fleet.settings)).rejects.toThrow('is closed: reshard')
    await reshard(grown, { action: 'cancel' })
    expect(await ownedRows(grown.mysqlUrls)).toEqual(before)
    await migrate(fleet.settings)
    await fleet.sql(1, 'UPDATE pets SET serial = 2')
    await apply({ ...grown, playerTables: { pets: 'player_id' } })
    expect(await fleet.everywhere('SELECT * FROM pets')).toEqual([])
  })
})

describe('a reshard', () => {
  test('does not switch to a copy that differs, lets no second one run, and copies again', async () => {
    const { fleet, grown } = await fleetWithSpares()
    await seedBalances(fleet, 30)
    const behind = await proxyShards(grown.mysqlUrls)
    onTestFinished(behind.stop)
    const holding = behind.proxies[2].hold(/INSERT INTO `lasthit_players`/)
    const first = apply({ ...grown, mysqlUrls: behind.mysqlUrls }).catch((error) => error)
    const { release } = await holding
    await expect(apply(grown)).rejects.toThrow('Another reshard is running')
    await fleet.tables.damage(`UPDATE lasthit_ledger SET reason = 'changed since the copy'`)
    release()
    expect(await first).toMatchObject({
      code: 'reshard_differs',
      message: expect.stringMatching(/^lasthit_ledger on MySQL shard 2/),
    })
    const expected = (await ownedRows(fleet.settings.mysqlUrls)).map((row) => ({
      ...row,
      shard: new ShardMap(3).indexOf(row.owner),
    }))
    await apply(grown)
    expect(await ownedRows(grown.mysqlUrls)).toEqual(expected)
  })

  test('refuses URLs that are out of order, missing, or lead to a shard in use', async () => {
    const { fleet, grown } = await fleetWithSpares()
    const [first, second, spare] = grown.mysqlUrls
    const refusal = (...mysqlUrls) => apply({ ...grown, mysqlUrls }).catch((error) => error.message)
    expect(await refusal(second, first, spare)).toMatch('was set up as shard 1 of 2')
    expect(await refusal(first, spare, second)).toMatch('is empty')
    expect(await refusal(first, second, second)).toMatch('is a shard already')
    expect(await refusal(first)).toMatch('None can be removed')
    await expect(apply({ ...grown, shardOf: () => 0 })).rejects.toThrow('another shardOf')
    await migrate(fleet.settings)
  })

  test('refuses a node that is running, frozen or silent, until told that it is dead', async () => {
    const { fleet, grown } = await fleetWithSpares()
    const node = await spawnNode(fleet.settings)
    onTestFinished(node.kill)
    await expect(apply(grown, { ignoreSilentNodes: true })).rejects.toThrow(`process ${node.pid}`)
    node.freeze()
    await expect(apply(grown)).rejects.toThrow(`process ${node.pid}`)
    await node.kill()
    await fleet.tables.ageNodes(3_600_000)
    await expect(apply(grown)).rejects.toThrow('add --ignore-silent-nodes')
    await apply(grown, { ignoreSilentNodes: true })
  })

  test('backs out for a command that connects just before the shards close', async () => {
    const { fleet, grown } = await fleetWithSpares()
    const behind = await proxyShards(grown.mysqlUrls)
    const command = openShards(fleet.settings.mysqlUrls)
    onTestFinished(() => Promise.all([behind.stop(), command.close()]))
    const holding = behind.proxies[1].hold('set `notice`')
    const refusal = apply({ ...grown, mysqlUrls: behind.mysqlUrls }).catch((error) => error.message)
    const { release } = await holding
    await expect(createServer(fleet.settings)).rejects.toThrow('is closed')
    await command.all[1].use(async () => {
      release()
      expect(await refusal).toMatch('is connected to MySQL shard 1')
    }, 60_000)
    await migrate(fleet.settings)
  })
})
