// Reads and changes the server's tables behind its back, for states that would take a crash or days to reach.
import { vi } from 'vitest'
import type { Fleet } from './fleet.js'

const UNFINISHED = ['deadline', 'unpark', 'pay']
const RANKING = ['rank-players', 'rank-guilds']

export function tablesOf(fleet: Fleet) {
  const at = (owner, text, values = []) => fleet.sql(fleet.shardOf(owner), text, values)
  const set = (table, column, id, changes) =>
    at(id, `UPDATE lasthit_${table} SET ${changes} WHERE ${column} = ?`, [id])

  /** The jobs of these kinds, of one owner or of all. */
  async function jobs(kinds: string[], owner?: string) {
    const rows = await fleet.everywhere('SELECT * FROM lasthit_jobs WHERE kind IN (?)', [kinds])
    return rows.filter((row) => (owner ?? row.owner_id) === row.owner_id)
  }
  const untilNoJobs = (kinds: string[], owner?: string) =>
    vi.waitUntil(async () => (await jobs(kinds, owner)).length === 0, { timeout: 60_000, interval: 50 })

  return {
    jobs,
    untilNoJobs,
    /** Waits until the battle, or every battle, has ended and is paid in full. */
    untilPaid: (battle?: string) => untilNoJobs(UNFINISHED, battle),
    untilRanked: () => untilNoJobs(RANKING),

    /** Queues a job that is due, as a node does that dies before it has done it. */
    queueJob: (owner, kind, { key = '', needs = '' } = {}) =>
      at(
        owner,
        'REPLACE INTO lasthit_jobs (owner_id, kind, job_key, needs, due_at, run_at) VALUES (?, 1, 1)',
        [[owner, kind, key, needs]],
      ),
    /** Skips the rest of the back-off of jobs that have failed. */
    retryNow: (kind) =>
      fleet.everywhere('UPDATE lasthit_jobs SET run_at = 1 WHERE kind = ? AND claim IS NULL', [kind]),
    /** As if the owner's jobs had been tried so often. */
    setAttempts: (owner, count) => set('jobs', 'owner_id', owner, `attempts = ${count}`),
    /** As if the jobs had been queued so much earlier. */
    ageJobs: (owner, ms) =>
      set('jobs', 'owner_id', owner, `due_at = due_at - ${ms}, run_at = run_at - ${ms}`),
    /** As if the battle's time had come long ago. */
    async makeOverdue(battle) {
      await set('battles', 'id', battle, 'due_at = 1')
      await at(
        battle,
        `UPDATE lasthit_jobs SET due_at = 1, run_at = 1 WHERE owner_id = ? AND kind = 'deadline'`,
        [battle],
      )
    },
    /** As if another node had parked the battle, and the news were lost. It queues no job. */
    markParked: (battle) =>
      set('battles', 'id', battle, `status = 'parked', parked_reason = 'a fault', due_at = ${Date.now()}`),
    /** As if the battle's jobs were for rules with this name and version, such as `raid 2`. */
    setNeeds: (battle, needs) =>
      at(battle, 'UPDATE lasthit_jobs SET needs = ? WHERE owner_id = ?', [needs, battle]),
    /** As if the node that wrote the log had died before it saved the progress or marked the end. */
    async loseProgress(battle, summary?: string) {
      const query = `UPDATE lasthit_battles SET status = 'open', position = 0, summary = COALESCE(?, summary) WHERE id = ?`
      await at(battle, query, [summary ?? null, battle])
      const [{ rules, version }] = await at(
        battle,
        'SELECT rules, version FROM lasthit_battles WHERE id = ?',
        [battle],
      )
      await this.queueJob(battle, 'takeover', { key: 'a dead node', needs: `${rules} ${version}` })
    },

    /** The key of a battle's mutex or inbox in Redis. */
    async redisKey(battle, part: 'mutex' | 'inbox') {
      const read = async () => (await at(battle, 'SELECT namespace FROM lasthit_0_pulse'))[0].namespace
      return `lasthit:{${battle}}:${part}:${await vi.waitUntil(read, { timeout: 30_000 })}`
    },
    /** A shard's counter, and what it remembers of each shard's. */
    async pulse(shard) {
      const [{ beat, seen, behind }] = await fleet.sql(
        shard,
        'SELECT beat, seen, behind FROM lasthit_0_pulse',
      )
      return { beat, seen: JSON.parse(seen), behind }
    },
    setPulse: (shard, changes) => fleet.sql(shard, `UPDATE lasthit_0_pulse SET ${changes}`),
    holdsOf: (battle) => fleet.everywhere('SELECT * FROM lasthit_holds WHERE battle_id = ?', [battle]),
    /** Waits until the battle has ended, and its holds are used or returned. */
    untilSettled: (battle) => untilNoJobs([...UNFINISHED, 'settle'], battle),
    /** Copies a battle's rows in lists, under the IDs `battle-from` to `battle-to`. It needs a single shard. */
    async copyBattle(battle, from, to) {
      const numbers = Array.from({ length: to - from }, (_, n) => from + n)
      const serials = `JSON_TABLE('[${numbers}]', '$[*]' COLUMNS (n INT PATH '$')) AS serials`
      for (const [table, key] of [
        ['battles', 'id'],
        ['listings', 'battle_id'],
        ['participants', 'battle_id'],
      ]) {
        const columns = (await at(battle, `SHOW COLUMNS FROM lasthit_${table}`)).map(({ Field }) =>
          Field === key ? `CONCAT(${key}, '-', n)` : Field,
        )
        const copies = `SELECT ${columns} FROM lasthit_${table}, ${serials} WHERE ${key} = ?`
        await at(battle, `INSERT INTO lasthit_${table} ${copies}`, [battle])
      }
    },

    /** Gives a new battle a log, as the battle time and the commands of each segment. It may date its creation back. */
    async writeLog(battle, segments) {
      const [{ created_at, starts_at }] = await at(
        battle,
        'SELECT created_at, starts_at FROM lasthit_battles WHERE id = ?',
        [battle],
      )
      if (starts_at < created_at)
        await this.replaceText(battle, 'definition', `"createdAt":${created_at}`, `"createdAt":${starts_at}`)
      const rows = segments.map(([timeMs, commands], index) => {
        const batch = ['stage', index + 1, starts_at + timeMs, commands]
        return [battle, index + 1, JSON.stringify({ batches: [batch] })]
      })
      await at(battle, 'INSERT INTO lasthit_segments (battle_id, position, body) VALUES ?', [rows])
    },
    /** The players of a battle's results, best first. */
    async placesIn(battle) {
      const rows = await fleet.everywhere(
        'SELECT player_id, place FROM lasthit_results WHERE battle_id = ?',
        [battle],
      )
      return rows.sort((a, b) => a.place - b.place).map((row) => row.player_id)
    },
    openBattles: () =>
      fleet.everywhere("SELECT id, status FROM lasthit_battles WHERE status IN ('open', 'parked')"),
    /** Every shard knows that the player is erased, and has marked no battle. */
    recordErasure: (player) =>
      fleet.everywhere('INSERT INTO lasthit_erasures VALUES (?, ?, NULL)', [player, Date.now()]),
    /** Has the jobs of erasures run now, as if their battles had ended a minute ago. */
    async skipErasureWaits() {
      const minuteAgo = Date.now() - 60_000
      const marked = 'SELECT battle_id FROM lasthit_erased_battles'
      for (const { battle_id } of await fleet.everywhere(`${marked} WHERE stage = 'marked'`))
        await set('outcomes', 'battle_id', battle_id, `closed_at = LEAST(closed_at, ${minuteAgo})`)
      for (const { owner_id, kind, claim } of await jobs(['erase-player', 'erase-battle'])) {
        const query = 'UPDATE lasthit_jobs SET run_at = 1 WHERE owner_id = ? AND kind = ? AND claim IS NULL'
        if (claim === null) await at(owner_id, query, [owner_id, kind])
      }
    },
    retireLog: (battle) => set('outcomes', 'battle_id', battle, 'pruned = 1'),
    ageOutcome: (battle, ms) => set('outcomes', 'battle_id', battle, `closed_at = closed_at - ${ms}`),
    async ageCreation(battle, ms) {
      await set('battles', 'id', battle, `created_at = created_at - ${ms}`)
      await set('listings', 'battle_id', battle, `created_at = created_at - ${ms}`)
    },
    ageSightings: (id, column, ms) =>
      at(id, `UPDATE lasthit_sightings SET ${column} = ${column} - ? WHERE battle_id = ?`, [ms, id]),
    replaceInDefinition: (id, from, to) =>
      at(id, 'UPDATE lasthit_battles SET definition = REPLACE(definition, ?, ?) WHERE id = ?', [
        from,
        to,
        id,
      ]),
    /** Makes reading a shard's guilds take a minute, in sleeps too short to notice a hang-up. Returns the undo. */
    async slowGuilds(shard) {
      await fleet.sql(shard, 'RENAME TABLE lasthit_guilds TO guilds_aside')
      await fleet.sql(
        shard,
        `CREATE VIEW lasthit_guilds AS SELECT 'g' AS guild_id, CONCAT(BENCHMARK(1200, SLEEP(0.05))) AS name`,
      )
      return async () => {
        await fleet.sql(shard, 'DROP VIEW lasthit_guilds')
        await fleet.sql(shard, 'RENAME TABLE guilds_aside TO lasthit_guilds')
      }
    },
    ageNodes: (ms) => fleet.sql(0, `UPDATE lasthit_nodes SET seen_at = seen_at - ${ms}`),
    setPaidAt: (battle, time) =>
      fleet.everywhere('UPDATE lasthit_results SET paid_at = ? WHERE battle_id = ?', [time, battle]),
    /** Hides a player's receipts from MySQL under another key, or brings them back. */
    renameRequests: (player, key) =>
      at(player, 'UPDATE lasthit_requests SET request_key = ? WHERE player_id = ?', [key, player]),
    /** Replaces text in a battle's `definition`, its `verdict`, or the `body` of each of its segments. */
    replaceText(battle, column: 'definition' | 'verdict' | 'body', from, to) {
      const [table, owner] = { definition: ['battles', 'id'], verdict: ['outcomes'], body: ['segments'] }[
        column
      ]
      const query = `UPDATE lasthit_${table} SET ${column} = REPLACE(${column}, ?, ?) WHERE ${owner ?? 'battle_id'} = ?`
      return at(battle, query, [from, to, battle])
    },
    /** Has the battle's shard refuse its outcome, until the function that it returns is called. */
    async refuseOutcome(battle) {
      const alter = (change, values = []) => at(battle, `ALTER TABLE lasthit_outcomes ${change}`, values)
      await alter('ADD CONSTRAINT refuse CHECK (battle_id != ?)', [battle])
      return () => alter('DROP CONSTRAINT refuse')
    },
    /** Any other damage, on every shard, for the tests of what finds it. */
    async damage(statement, values = []) {
      await fleet.everywhere(statement, values)
    },
  }
}
