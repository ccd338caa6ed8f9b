import { Room } from '@colyseus/core'
import { Tickets } from '../../../dist/gateway/tickets.js'
import { TICK_MS } from '../../../dist/protocol/limits.js'
import { viewFighter } from '../../../dist/rules/combat/field.js'
import { Game } from '../servers/game.js'
import { Fighter, Hit, stateOf } from './state.js'

const tickets = new Tickets({ tokenSecret: process.env.LASTHIT_TOKEN_SECRET })

/** A handler assigns only the fields that its action changed, and Colyseus sends the patches. */
export class BattleRoom extends Room {
  patchRate = TICK_MS
  autoDispose = false
  #shownHits = []

  messages = {
    act: (client, action) => {
      const result = this.game.act(client.userData, action)
      this.#show(client.userData.index)
      return result
    },
  }

  onCreate({ id, request }) {
    this.roomId = id
    this.game = new Game(id, request)
    this.state = stateOf(this.game.view())
  }

  static onAuth(token, { battle }) {
    return tickets.check(token, 'player', battle)
  }

  onJoin(client, _options, ticket) {
    const { state, battle } = this.game
    const player = this.game.join(ticket)
    const shown = this.state.players[player.index]
    client.userData = player
    if (shown) shown.assign({ online: true, joined: true })
    else this.state.players.push(new Fighter(viewFighter(state.field, player, battle.config)))
  }

  onLeave({ userData: player }) {
    player.online = false
    this.state.players[player.index].online = false
  }

  #show(seat) {
    const { boss, guilds, field, hits } = this.game.state
    const { state } = this
    state.players[seat].contribution = field.fighters[seat].contribution
    if (boss) state.hp = boss.hp
    else {
      for (const { side, hp, score, combo } of guilds) {
        const team = state.teams[side]
        team.hp = hp
        team.score = score
        team.combo = combo
      }
    }
    hits.notable.forEach((hit, slot) => {
      if (hit === this.#shownHits[slot]) return
      if (this.#shownHits[slot]) state.notableHits[slot].assign(hit)
      else state.notableHits.push(new Hit(hit))
      this.#shownHits[slot] = hit
    })
  }
}
