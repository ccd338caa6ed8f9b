// The ways in which a baseline orders hits. `strikerOf` gives the function that plays one player's actions.
import { Redis } from 'ioredis'
import Redlock from 'redlock'

const LOCK_MS = 5000

function inMemory() {
  return {
    strikerOf: (game, player) => (action) => game.act(player, action),
    view: (game) => game.view(),
  }
}

/** Redis holds only the two numbers that a hit on a boss changes. The whole state would be a straw man. */
async function readAndAct(redis, game, player, action) {
  const { battle, state } = game
  const fighter = state.field.fighters[player.index]
  const [hp, contribution] = await redis.hmget(battle.id, 'hp', player.id)
  state.boss.hp = Number(hp ?? battle.config.hp)
  fighter.contribution = Number(contribution)
  const result = game.act(player, action)
  return { result, fields: { hp: state.boss.hp, [player.id]: fighter.contribution } }
}

async function storedView(redis, game) {
  const { id, config } = game.battle
  return { ...game.view(), hp: Number((await redis.hget(id, 'hp')) ?? config.hp) }
}

function mutexPerHit(redisUrl) {
  const redis = new Redis(redisUrl)
  // The library's own delay between attempts, and no limit to them.
  const redlock = new Redlock([redis], { retryCount: -1 })
  return {
    strikerOf: (game, player) => async (action) => {
      const lock = await redlock.lock(`lock:${game.battle.id}`, LOCK_MS)
      const { result, fields } = await readAndAct(redis, game, player, action)
      await Promise.all([redis.hset(game.battle.id, fields), lock.unlock()])
      return result
    },
    view: (game) => storedView(redis, game),
  }
}

function watchPerHit(redisUrl) {
  const shared = new Redis(redisUrl)
  return {
    strikerOf(game, player) {
      // WATCH belongs to a connection, so each player needs one, and their actions take turns on it.
      const redis = shared.duplicate()
      const { id } = game.battle
      const strike = async (action) => {
        for (;;) {
          const [, hit] = await Promise.all([redis.watch(id), readAndAct(redis, game, player, action)])
          if (await redis.multi().hset(id, hit.fields).exec()) return hit.result
        }
      }
      let last = Promise.resolve()
      return (action) => {
        last = last.then(() => strike(action))
        return last
      }
    },
    view: (game) => storedView(shared, game),
  }
}

export const ORDERINGS = { bare: inMemory, mutex: mutexPerHit, watch: watchPerHit }
