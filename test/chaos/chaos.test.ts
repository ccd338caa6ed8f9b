import { readdirSync, readFileSync } from 'node:fs'
import { beforeAll, describe, expect, test } from 'vitest'
import { NO_BARRIER } from './barrier.js'
import { check } from './checker/check.js'
import { checkDesk } from './checker/desk.js'
import { checkMaintenance } from './checker/maintenance.js'
import { checkSeason } from './checker/season.js'
import { DESK_FORGERIES } from './desk-forgeries.js'
import { patchedBuild } from './patched-build.js'
import { type ChaosResult, runChaos } from './run.js'
import type { FaultName } from './schedule.js'
import { SEASON_FORGERIES } from './season-forgeries.js'
import { SAFEGUARDS } from './teeth.js'

const ROUND: FaultName[] = [
  ...(['kill-at@store-outcome', 'kill-at@xa-commit', 'freeze-at@segment', 'usurp-at@store-outcome'] as const),
  ...(['drop-reply-at@commit', 'cut-links', 'fail-redis-over', 'kill-shard'] as const),
  ...(['skew-node', 'skew-redis', 'lose-clients'] as const),
  ...(['kill-at@commit-hold', 'drop-reply-at@commit-refund'] as const),
  ...(['change-rules', 'loop-action', 'swap-devices'] as const),
]

describe('a short run under faults', () => {
  let run: ChaosResult
  beforeAll(async () => {
    run = await runChaos({
      seed: 1,
      battles: 20,
      faults: ROUND.length,
      rounds: [ROUND],
      season: true,
      desk: true,
      // An erasure's jobs wait 15 s between their rounds, and a fault adds a round.
      settleMs: 240_000,
    })
  }, 400_000)

  test('breaks no guarantee, and no node crashes or logs an error', () => {
    expect([...run.breaches, ...run.crashes, ...run.loggedErrors]).toEqual([])
    expect(run.injected).toHaveLength(ROUND.length)
  })

  test('has a season, with kills while it is paired, frozen and paid', () => {
    expect(new Set(run.season.record.kills.map(({ during }) => during))).toEqual(
      new Set(['pairing', 'freezing', 'paying']),
    )
  })

  test.each(Object.entries(SEASON_FORGERIES))('the season’s checker finds %s', (_, forge) => {
    const { record, stored } = structuredClone(run.season)
    forge(record, stored)
    expect(checkSeason(record, stored)).not.toEqual([])
  })

  test('has a member of staff, whose first key is made without the node hearing of it', () => {
    expect(run.desk.record.lostReplies.map(({ to }) => to)).toContain('key')
  })

  test.each(DESK_FORGERIES)('the desk’s checker takes %s for a breach of "%s"', (_, guarantee, forge) => {
    const { record, stored } = structuredClone(run.desk)
    forge(record, stored)
    expect(checkDesk(record, stored).map((breach) => breach.guarantee)).toContain(guarantee)
  })

  test('ends with a maintenance, whose node is killed as it begins and as it ends', () => {
    expect(run.maintenance.record.killedDuring).toEqual(['pause', 'resume'])
  })

  test.each([
    ['a clock that ran', ({ readings }) => readings[1][0].clock.timeMs++],
    [
      'a hit that counted',
      ({ readings }) => Object.assign(readings[1][0], { outcome: { reason: 'killed' } }),
    ],
    ['a grant paid twice', (_, { ledger }) => ledger.push(ledger[0])],
  ])('the maintenance’s checker finds %s', (_, forge) => {
    const { record, stored } = structuredClone(run.maintenance)
    forge(record, stored)
    expect(checkMaintenance(record, stored)).toHaveLength(1)
  })

  /** Each falsifies one thing about a raid that was won, in a copy of the run. */
  const forgeries = {
    'one outcome': {
      'a client that heard of another winner': ({ heard }) => {
        heard('ended').outcome.winner = 'someone else'
      },
      'a second outcome row': ({ stored, outcome }) => stored.outcomes.push(outcome),
    },
    'the first lethal hit wins': {
      'a winner who did not strike it': ({ outcome }) => {
        outcome.verdict = outcome.verdict.replace(/"winner":"\w+"/, '"winner":"someone else"')
      },
    },
    'exactly once': {
      'a grant paid twice': ({ stored, grant }) => stored.ledger.push(grant),
      'a grant never paid': ({ stored, grant }) => stored.ledger.splice(stored.ledger.indexOf(grant), 1),
      'a call that was posted twice': ({ stored }) =>
        stored.ledger.push(...stored.ledger.filter((row) => row.source_kind !== 'battle')),
      'a grant to a stranger': ({ stored, grant }) => stored.ledger.push({ ...grant, player_id: 'stranger' }),
    },
    'nothing shown is taken back': {
      'an ack that the log does not bear out': ({ heard }) => heard('ack').result.readyAtMs++,
      'an HP that the boss never had': ({ battle }) => battle.views[0].hp[0]++,
      'a lost segment': ({ stored, battle }) => {
        stored.segments = stored.segments.filter((row) => row.battle_id !== battle.id || row.position !== 1)
      },
    },
    'every battle ends': {
      'a battle with no outcome': ({ stored, outcome }) =>
        stored.outcomes.splice(stored.outcomes.indexOf(outcome), 1),
    },
    'the books balance': {
      'a balance that is off by one': ({ stored }) => stored.balances[0].amount++,
    },
    'every cost is used or returned': {
      'a cost that is both': ({ stored, cost }) =>
        stored.ledger.push({ ...cost, source_kind: 'refund', amount: -cost.amount }),
      'a cost that is neither': ({ stored, cost }) => stored.ledger.push({ ...cost, source_index: -1 }),
      'a seat that was not paid for': ({ stored, cost }) =>
        stored.ledger.splice(stored.ledger.indexOf(cost), 1),
      'a host who paid nothing': ({ stored }) => {
        stored.ledger = stored.ledger.filter((row) => row.reason !== 'host')
      },
    },
    'guilds agree': {
      'a member whose own shard knows nothing of it': ({ stored }) => stored.guild_pointers.splice(0),
      'a join that both shards forgot': ({ stored }) => {
        stored.guild_pointers = stored.guild_members = []
      },
    },
    'rankings add up': {
      'a total counted twice': ({ stored }) => stored.player_totals.push(stored.player_totals[0]),
      'a board that lost its leader': ({ record }) => record.boards.guilds.shift(),
    },
  }
  const cases = Object.entries(forgeries).flatMap(([guarantee, forged]) =>
    Object.entries(forged).map(([name, forge]) => [name, guarantee, forge] as const),
  )

  test.each(cases)('the checker takes %s for a breach of "%s"', (_, guarantee, forge) => {
    const { record, stored } = structuredClone(run)
    const battle = record.battles.find(
      ({ request, outcomes }) => request.rules === 'raid' && request.host && outcomes[0]?.winner,
    )
    const heard = battle.transcripts
      .filter(({ player }) => player === battle.outcomes[0].winner)
      .flatMap((transcript) => transcript.heard)
    forge({
      ...{ record, stored, battle },
      heard: (type) => heard.find((message) => message.type === type && !message.error),
      outcome: stored.outcomes.find((row) => row.battle_id === battle.id),
      cost: stored.ledger.find(
        ({ source_id, reason, player_id, source_index }, _, ledger) =>
          source_id === battle.id &&
          reason === 'join' &&
          !ledger.some(
            (row) =>
              row.source_kind === 'refund' &&
              row.player_id === player_id &&
              row.source_index === source_index,
          ),
      ),
      grant: stored.ledger.find((row) => row.source_kind === 'battle' && row.source_id === battle.id),
    })
    expect(check(record, stored).map((breach) => breach.guarantee)).toContain(guarantee)
  })
})

test('the checker imports nothing from outside its folder but Node and the MySQL driver', () => {
  const folder = new URL('checker/', import.meta.url)
  const source = readdirSync(folder).map((file) => readFileSync(new URL(file, folder), 'utf8'))
  const imported = [...source.join('\n').matchAll(/from '(.*)'/g)].map(([, name]) => name)
  expect(new Set(imported.filter((name) => !/^(node:|\.\/)/.test(name)))).toEqual(new Set(['mysql2/promise']))
})

test('every patch that takes a safeguard out still applies, and one that does not is an error', async () => {
  const patches = [NO_BARRIER, ...Object.values(SAFEGUARDS).flatMap(({ patches = [] }) => patches)]
  await (await patchedBuild(patches)).remove()
  await expect(patchedBuild([NO_BARRIER, NO_BARRIER])).rejects.toThrow('no longer applies')
})
