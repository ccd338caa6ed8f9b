import { readBattle, readInventories } from './api.js'
import { PLAYER_ITEM, WINNER_ITEM } from './battles.js'
import * as metrics from './metrics.js'

export function record(rate, holds, battle, breach) {
  rate.add(holds)
  if (!holds) console.error(`${battle}: ${breach}`)
}

const names = ({ endings }, winner) => endings.length === 1 && endings[0].winner === winner

function isPaidOnce(player, inventory, winner) {
  const held = (name) => inventory.find(({ item }) => item === name)?.amount ?? 0
  const owed = player.damage > 0 ? 1 : 0
  return (
    held(WINNER_ITEM) === (player.id === winner ? 1 : 0) &&
    held(PLAYER_ITEM) === owed &&
    player.grants.length === owed
  )
}

/** Holds what the players heard against what the HTTP API says. */
export function judgeBattle(id, players) {
  const { state, outcome } = readBattle(id)
  const winner = players.find((player) => player.id === outcome?.winner)
  const agreed = outcome?.reason === 'killed' && winner && players.every((player) => names(player, winner.id))
  record(metrics.oneWinner, Boolean(agreed), id, `not every player heard once of ${JSON.stringify(outcome)}`)

  const inventories = readInventories(players.map((player) => player.id))
  const wronged = players.filter((player, seat) => !isPaidOnce(player, inventories[seat], winner?.id))
  record(metrics.paidOnce, wronged.length === 0, id, `${wronged.length} players were not paid exactly once`)

  const lost = (state.teams ?? [state]).reduce((sum, { hp, maxHp }) => sum + maxHp - hp, 0)
  const acked = players.reduce((sum, { damage }) => sum + damage, 0)
  record(metrics.hitsCountOnce, lost === acked, id, `${lost} HP were lost, but the acks add up to ${acked}`)

  for (const { endings, grants } of winner?.lastHitAt ? players : []) {
    if (endings[0]) metrics.killToAnnouncement.add(endings[0].at - winner.lastHitAt)
    if (grants[0]) metrics.killToReward.add(grants[0].at - winner.lastHitAt)
  }
  metrics.battlesJudged.add(1)
}

export function judgeAudience(id, spectators, killedAt) {
  const winner = readBattle(id).outcome?.winner
  const agreed = spectators.every((spectator) => names(spectator, winner))
  record(metrics.oneWinner, agreed, id, `not every spectator heard once that ${winner} won`)
  for (const { ticks, endings } of spectators) {
    metrics.spectatorsServed.add(ticks > 0 && endings.length > 0)
    if (endings[0]) metrics.killToSpectator.add(endings[0].at - killedAt)
  }
}
