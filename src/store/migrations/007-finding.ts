import { type Kysely, type Migration, type RawBuilder, sql } from 'kysely'
import { chunksOf } from '../mysql/chunks.js'
import { createTables, hasColumn } from './ddl.js'

const TABLES = [
  `lasthit_listings (
    battle_id VARBINARY(128) NOT NULL,
    tag VARBINARY(128) NOT NULL,
    event VARBINARY(128) NOT NULL,
    rules VARBINARY(128) NOT NULL,
    stage VARBINARY(8) NOT NULL,
    hp BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (battle_id, tag, event, rules),
    KEY by_age (tag, event, rules, stage, created_at, battle_id),
    KEY by_hp (tag, event, rules, stage, hp, battle_id)
  )`,
  `lasthit_participants (
    battle_id VARBINARY(128) NOT NULL,
    player_id VARBINARY(128) NOT NULL,
    is_past TINYINT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (battle_id, player_id),
    KEY by_age (player_id, is_past, created_at, battle_id)
  )`,
]

const BATTLES_PER_READ = 100
const ROWS_PER_INSERT = 1000

interface Stored {
  readonly id: string
  readonly status: string
  readonly created_at: number
  readonly definition: string
  readonly summary: string
  readonly verdict: string | null
}

export const finding: Migration = {
  async up(db) {
    await createTables(db, TABLES)
    if (!(await hasColumn(db, 'lasthit_battles', 'host'))) {
      await sql`ALTER TABLE lasthit_battles ADD COLUMN host VARBINARY(128), ADD COLUMN tags BLOB,
        ADD COLUMN free_seats INT NOT NULL DEFAULT 0`.execute(db)
    }
    for (let after: string | undefined = ''; after !== undefined; ) {
      const { rows }: { rows: Stored[] } = await sql<Stored>`
        SELECT id, status, created_at, definition, summary, verdict
        FROM lasthit_battles LEFT JOIN lasthit_outcomes ON battle_id = id
        WHERE id > ${after} ORDER BY id LIMIT ${BATTLES_PER_READ}`.execute(db)
      if (rows.length > 0) await list(db, rows)
      after = rows.at(-1)?.id
    }
  },
}

/** The JSON is read here because MySQL's functions refuse some that 0.1.0 stored, such as half of an emoji. */
async function list(db: Kysely<unknown>, battles: readonly Stored[]): Promise<void> {
  const listings: unknown[][] = []
  const participants: unknown[][] = []
  const hosts: RawBuilder<unknown>[] = []
  const seats: RawBuilder<unknown>[] = []
  for (const { id, status, created_at, definition, summary, verdict } of battles) {
    const { rules, event, host, teams, config } = JSON.parse(definition)
    const { hp, players } = JSON.parse(summary)
    const free = teams.length > 0 ? 0 : Math.max(0, (config.maxPlayers ?? 100) - players)
    const stage = status !== 'open' ? status : free > 0 ? 'joinable' : 'full'
    const sortHp = Math.min(Math.max(0, Math.ceil(hp ?? Number.POSITIVE_INFINITY)), Number.MAX_SAFE_INTEGER)
    for (const byEvent of new Set(['', event ?? '']))
      for (const byRules of ['', rules]) listings.push([id, '', byEvent, byRules, stage, sortHp, created_at])
    const awards: { player: string }[] = JSON.parse(verdict ?? '{}').awards ?? []
    const rosters: string[] = teams.flatMap((team: { players: string[] }) => team.players)
    for (const player of new Set([host, ...rosters, ...awards.map((award) => award.player)]))
      if (player !== null) participants.push([id, player, status === 'ended' ? 1 : 0, created_at])
    hosts.push(sql`WHEN ${id} THEN ${host}`)
    seats.push(sql`WHEN ${id} THEN ${free}`)
  }
  const ids = sql.join(battles.map(({ id }) => id))
  await sql`UPDATE lasthit_battles SET host = CASE id ${sql.join(hosts, sql` `)} END,
    free_seats = CASE id ${sql.join(seats, sql` `)} END WHERE id IN (${ids})`.execute(db)
  await insert(db, 'lasthit_listings', listings)
  await insert(db, 'lasthit_participants', participants)
  // Only its log knows who sits in a battle with no outcome. Those who were seen at it are the nearest thing.
  await sql`INSERT IGNORE INTO lasthit_participants
    SELECT id, player_id, 0, created_at FROM lasthit_battles JOIN lasthit_sightings ON battle_id = id
    WHERE id IN (${ids}) AND status != 'ended'`.execute(db)
}

async function insert(db: Kysely<unknown>, table: string, rows: readonly unknown[][]): Promise<void> {
  for (const chunk of chunksOf(rows, ROWS_PER_INSERT)) {
    const values = sql.join(chunk.map((row) => sql`(${sql.join(row)})`))
    await sql`INSERT IGNORE INTO ${sql.table(table)} VALUES ${values}`.execute(db)
  }
}
