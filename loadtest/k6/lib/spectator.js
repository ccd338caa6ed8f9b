import { reportFault } from './metrics.js'
import { openSocket } from './socket.js'
import { signTicket } from './tickets.js'

export class Spectator {
  ticks = 0
  endings = []
  #socket = null

  constructor(id, battle) {
    this.id = id
    this.battle = battle
  }

  get settled() {
    return this.endings.length > 0
  }

  connect() {
    const { id, battle } = this
    const token = signTicket({ sub: id, battle, role: 'spectator' })
    const onMessage = ({ type, outcome, code }) => {
      if (type === 'ended') this.endings.push({ at: Date.now(), winner: outcome.winner })
      else if (type === 'error') reportFault(id, code)
    }
    const handlers = { onMessage, onTick: () => this.ticks++, onClose: (why) => reportFault(id, why) }
    this.#socket = openSocket('watch', battle, { token }, handlers)
  }

  leave() {
    this.#socket?.close()
  }
}
