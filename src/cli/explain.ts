import { Command } from 'commander'
import { withShards } from '../offline.js'
import { quoted } from '../ops/audit/report.js'
import type { BattleRecord } from '../ops/explain/evidence.js'
import { type Explanation, explainPlayer, explainQuerySchema } from '../ops/explain/explain.js'
import { idSchema, parseOrThrow } from '../protocol/values.js'
import { type ConfigFlag, configOption, loadConfig } from './config.js'
import { printJson, printLines } from './print.js'
import { describeOrder } from './replay.js'

interface Flags extends ConfigFlag {
  readonly json?: true
}

export function explainCommand(): Command {
  return new Command('explain')
    .description('say what a player got from their battles, and why; exits 1 if a shard is down')
    .requiredOption('--player <id>', "the player's ID")
    .option('--at <time>', 'roughly when, such as 2027-01-15T21:00:00+09:00 (default: now)')
    .option('--within-ms <ms>', 'how far to look on either side (default: a day)')
    .option('--battle <id>', 'this battle alone, whenever it was')
    .option('--limit <count>', 'the most battles to show, nearest first (default: 5)')
    .option('--json', 'print what the API would answer')
    .addOption(configOption())
    .action(async ({ config, json, ...flags }: Flags) => {
      const schema = explainQuerySchema.extend({ player: idSchema })
      const { player, ...query } = parseOrThrow(schema, flags, 'bad_request')
      const explanation = await withShards(
        await loadConfig({ config }),
        (shards, rules) => explainPlayer(shards, rules, player, query),
        'read-only',
      )
      if (json) printJson(explanation)
      else printLines(describe(explanation))
      if (explanation.unavailableShards.length > 0) process.exitCode = 1
    })
}

function describe({ player, from, to, battles, more, unavailableShards }: Explanation): string[] {
  const lines = unavailableShards.map(({ message }) => `Incomplete: ${message}`)
  if (battles.length === 0) lines.push(`Found no battle of ${quoted(player)} from ${from} to ${to}.`)
  for (const { battle, verdict, findings, caveats, evidence } of battles) {
    if (lines.length > 0) lines.push('')
    const details = [
      ...findings.map(({ text }) => text),
      ...(evidence.record ? describeRecord(evidence.record) : []),
      ...caveats.map((caveat) => `Note: ${caveat}`),
    ]
    lines.push(`Battle ${quoted(battle)}: ${verdict}`, ...details.map((line) => `  ${line}`))
  }
  if (more) lines.push('', 'There are more battles: raise --limit, or give --at.')
  return lines
}

function describeRecord({ outcome, end, award, play, orders }: BattleRecord): string[] {
  const lines: string[] = []
  if (outcome) {
    const team = outcome.winningTeam === null ? '' : `, team ${quoted(outcome.winningTeam)}`
    const winner = outcome.winner === null ? 'no winner' : `winner ${quoted(outcome.winner)}`
    lines.push(`Outcome: ${outcome.reason} at ${end?.at}, ${winner}${team}`)
  }
  if (award) lines.push(`Standing: contribution ${award.contribution}, rank ${award.rank ?? 'none'}`)
  if (play?.last) {
    const { at, seq, action, result, error } = play.last
    lines.push(
      `Actions: ${play.counted} counted, ${play.refused} refused`,
      `Last: seq ${seq} at ${at}, ${JSON.stringify(action)} -> ${JSON.stringify(error ?? result)}`,
    )
  }
  return [...lines, ...orders.map(describeOrder)]
}
