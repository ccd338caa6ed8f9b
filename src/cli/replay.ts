import { Command } from 'commander'
import { withShards } from '../offline.js'
import { quoted } from '../ops/audit/report.js'
import { type Replay, replayBattle } from '../ops/explain/replay.js'
import { idSchema, parseOrThrow } from '../protocol/values.js'
import { type ConfigFlag, configOption, loadConfig } from './config.js'
import { printJson, printLines } from './print.js'

export function replayCommand(): Command {
  return new Command('replay')
    .description("fold a battle's log again and compare it with the outcome; exits 1 if they differ")
    .argument('<battle>', "the battle's ID")
    .option('--json', 'print what the API would answer')
    .addOption(configOption())
    .action(async (battle: string, flags: ConfigFlag & { json?: true }) => {
      const id = parseOrThrow(idSchema, battle, 'bad_request')
      const replay = await withShards(
        await loadConfig(flags),
        (shards, rules) => replayBattle(shards, rules, id),
        'read-only',
      )
      if (flags.json) printJson(replay)
      else printLines(describe(replay))
      if (replay.difference !== null) process.exitCode = 1
    })
}

export function describeOrder({
  at,
  kind,
  reason,
  player,
  byMs,
  maintenance,
  refused,
}: Replay['orders'][number]): string {
  const words = [
    kind,
    player && quoted(player),
    byMs && `by ${byMs} ms`,
    maintenance && 'for maintenance',
    refused && `(refused: ${refused})`,
  ]
  return `Order at ${at}: ${words.filter(Boolean).join(' ')}, ${quoted(reason)}`
}

function describe({ battle, rules, version, segments, orders, outcome, difference }: Replay): string[] {
  const agreement = outcome
    ? `The log gives the stored outcome and grants: ${JSON.stringify(outcome)}`
    : 'The log folds. There is no outcome yet to compare it with.'
  return [
    `Battle ${quoted(battle)}: ${rules}, version ${version}, ${segments} segments`,
    ...orders.map(describeOrder),
    difference === null ? agreement : `DIFFERENT: ${difference}`,
  ]
}
