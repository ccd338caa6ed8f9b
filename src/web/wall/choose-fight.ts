import type { LobbyBattle } from '../../client/index.js'

/** A battle in which nothing has moved for this long is not being fought, whoever is online. */
export const IDLE_MS = 10_000

/** Picks the battle for a wall from those that are running with someone online. */
export class FightChooser {
  #seen = new Map<string, { figures: string; movedAt: number }>()

  /** Call it with each list, so that it learns where hits are landing. */
  observe(battles: readonly LobbyBattle[], now: number): void {
    const entries = battles.map(({ id, figures: all }) => {
      const figures = JSON.stringify([all?.hp, all?.teams])
      const seen = this.#seen.get(id) ?? { figures, movedAt: Number.NEGATIVE_INFINITY }
      return [id, seen.figures === figures ? seen : { figures, movedAt: now }] as const
    })
    this.#seen = new Map(entries)
  }

  /** One where hits land, then one of another mode than the last, then the fullest. */
  choose(battles: readonly LobbyBattle[], last: LobbyBattle | null, now: number): LobbyBattle | undefined {
    const moving = ({ id }: LobbyBattle): number =>
      Number(now - (this.#seen.get(id)?.movedAt ?? -Infinity) < IDLE_MS)
    const fresh = ({ rules }: LobbyBattle): number => Number(rules !== last?.rules)
    const online = ({ figures }: LobbyBattle): number => figures?.online ?? 0
    return battles
      .filter(({ id, waiting }) => id !== last?.id && !waiting)
      .sort((a, b) => moving(b) - moving(a) || fresh(b) - fresh(a) || online(b) - online(a))[0]
  }
}
