import { deepStrictEqual } from 'node:assert'
import { defineRoom, defineServer, matchMaker } from '@colyseus/core'
import express from 'express'
import { BattleRoom } from './room.js'
import { TRANSPORTS } from './transports.js'

const plain = (value) => JSON.parse(JSON.stringify(value))

const server = defineServer({
  rooms: { battle: defineRoom(BattleRoom) },
  transport: await TRANSPORTS[process.env.LASTHIT_TRANSPORT](),
  greet: false,
  gracefullyShutdown: false,
  express(app) {
    app.get('/readyz', (_, response) => response.json({}))
    app.put('/v1/battles/:id', express.json(), async ({ params, body }, response) => {
      await matchMaker.createRoom('battle', { id: params.id, request: body })
      response.json({})
    })
    app.get('/v1/battles/:id', ({ params }, response) => {
      const { state, game } = matchMaker.getLocalRoomById(params.id)
      // The comparison holds only while Colyseus synchronises exactly what Lasthit does.
      deepStrictEqual(plain(state), plain(game.view()))
      response.json({ state })
    })
  },
})

await server.listen(Number(process.env.LASTHIT_PORT), '127.0.0.1')
process.once('SIGTERM', () => process.exit())
