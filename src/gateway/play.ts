import { setTimeout as sleep } from 'node:timers/promises'
import type { Battles } from '../battle/battles.js'
import type { Client } from '../battle/connections/connections.js'
import type { LiveBattle } from '../battle/live-battle.js'
import type { BattleParts } from '../battle/parts.js'
import { BYTES_PER_COMMAND } from '../engine/usage.js'
import type { Subprotocol } from '../protocol/compact.js'
import { LasthitError } from '../protocol/errors.js'
import { encodeMessage, type Outgoing } from '../protocol/frame.js'
import { MAX_IN_FLIGHT } from '../protocol/limits.js'
import type { ActMessage, JoinMessage } from '../protocol/messages.js'
import type { Metrics } from '../runtime/metrics.js'
import type { Settings } from '../runtime/settings.js'
import { isUnavailable } from '../store/mysql/errors.js'
import type { Peer, Session } from './peer.js'
import type { PlayerLimits } from './player-limits.js'
import type { Ticket, Tickets } from './tickets.js'

const ASK_AGAIN_MS = 250

export interface PlayParts {
  readonly battles: Battles
  readonly homeOf: BattleParts['homeOf']
  readonly tickets: Tickets
  readonly playerLimits: PlayerLimits
  readonly metrics: Metrics
  readonly settings: Pick<Settings, 'actionsPerSecond' | 'commandsPerPlayer'>
}

/** A player's connection to one battle. It passes actions on, in order, and never answers one itself. */
export class PlaySession implements Session, Client {
  player = ''
  readonly #peer: Peer
  readonly #battleId: string
  readonly #parts: PlayParts
  /** Actions that came before `joined` went out, or faster than the rate limit. */
  readonly #held: ActMessage[] = []
  #battle: LiveBattle | null = null
  #seat = ''
  #link = 0
  #joined = false
  #inFlight = 0
  #timer: NodeJS.Timeout | undefined
  #uncount: (() => void) | undefined

  constructor(peer: Peer, battleId: string, parts: PlayParts) {
    this.#peer = peer
    this.#battleId = battleId
    this.#parts = parts
  }

  get subprotocol(): Subprotocol {
    return this.#peer.subprotocol
  }

  async join({ token, session, attempt }: JoinMessage): Promise<void> {
    const { tickets, playerLimits, battles } = this.#parts
    const ticket = await tickets.check(token, 'player', this.#battleId)
    const { sub } = ticket
    if (this.#peer.gone) return
    this.player = sub
    this.#seat = JSON.stringify([this.#battleId, sub])
    this.#uncount = playerLimits.admit(sub)
    const battle = await battles.openForPlayer(this.#battleId, sub)
    await battle.checkAdmission(sub)
    const { name, stats }: Partial<Ticket> = (await this.#isErased(battle, ticket)) ? {} : ticket
    if (this.#peer.gone) return
    this.#checkShareOfLog(battle)
    this.#link = battle.join(this, {
      name,
      stats: battle.fold.toInput(stats),
      session: session || undefined,
      attempt: attempt ?? undefined,
    })
    this.#battle = battle
  }

  act(message: ActMessage): void {
    if (++this.#inFlight > MAX_IN_FLIGHT) {
      throw new LasthitError(
        'too_many_in_flight',
        `At most ${MAX_IN_FLIGHT} actions may wait for their acks.`,
      )
    }
    this.#held.push(message)
    if (!this.#timer) this.#release()
  }

  end(): void {
    clearTimeout(this.#timer)
    this.#uncount?.()
    this.#battle?.leave(this.player, this.#link)
    this.#battle = null
  }

  send(frames: readonly Outgoing[], acks: number): void {
    this.#inFlight -= acks
    this.#parts.metrics.unreportedActions += acks
    this.#peer.send(frames)
  }

  onJoined(): void {
    this.#joined = true
    this.#releaseLater(0)
  }

  drop(code: string, message: string): void {
    this.#peer.drop(code, message)
  }

  /** The shard is asked only if the log would learn something new, so most reconnects need no store. */
  async #isErased({ fold }: LiveBattle, { sub, name, stats }: Ticket): Promise<boolean> {
    if (fold.ended || (name === undefined && stats === undefined) || (fold.nameOf(sub) ?? sub) !== sub)
      return false
    const { erasures } = this.#parts.homeOf(this.#battleId)
    // In an outage a newcomer waits, like those who are in the battle.
    for (let waiting = false; !this.#peer.gone; waiting = true) {
      const erased = await erasures.isErased(sub).catch((error) => {
        if (!isUnavailable(error)) throw error
      })
      const failed = erased === undefined
      if (failed !== waiting) this.#peer.send([encodeMessage({ type: 'waiting', waiting: failed })])
      if (!failed) return erased
      await sleep(ASK_AGAIN_MS)
    }
    return true
  }

  #release(): void {
    for (let next = this.#held[0]; next && this.#joined && this.#battle; next = this.#held[0]) {
      const bucket = this.#parts.playerLimits.actionsOf(this.#seat, this.#parts.settings.actionsPerSecond)
      if (!bucket.take()) {
        this.#releaseLater(bucket.msUntilNext)
        return
      }
      this.#checkShareOfLog(this.#battle)
      this.#held.shift()
      const action = this.#battle.fold.toInput(next.action ?? null)
      this.#battle.payAndSubmit(['act', this.player, this.#link, next.seq, action])
    }
  }

  #releaseLater(delayMs: number): void {
    if (this.#held.length === 0 || this.#peer.gone) return
    this.#timer = setTimeout(() => {
      this.#timer = undefined
      try {
        this.#release()
      } catch (error) {
        this.#peer.fail(error)
      }
    }, delayMs)
  }

  #checkShareOfLog({ fold }: LiveBattle): void {
    const { commandsPerPlayer } = this.#parts.settings
    if (fold.ended || fold.usageOf(this.player) < commandsPerPlayer) return
    throw new LasthitError(
      'log_full',
      `A player may send ${commandsPerPlayer} commands in one battle, and each ${BYTES_PER_COMMAND} bytes count as one.`,
    )
  }
}
