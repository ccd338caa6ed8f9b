import type { VNode } from 'preact'
import { useEffect } from 'preact/hooks'
import type { Json } from '../../client/index.js'
import type { MoveType } from '../../rules/combat/config.js'
import type { CooldownsView, FighterView } from '../../rules/combat/field.js'
import type { GuildWarView } from '../../rules/guild-war/state.js'
import type { RaidView } from '../../rules/raid/state.js'
import { isRecord } from '../battle/views.js'
import { count, words } from '../format.js'
import { Bar } from '../parts/bar.js'
import type { Exchange } from './inspector.js'

const REFUSALS: Readonly<Record<string, string>> = {
  cooldown: 'Not ready yet.',
  knocked_out: 'You are knocked out.',
  not_started: 'The battle has not begun.',
  paused: 'The battle is paused.',
}

interface MovesProps {
  readonly view: RaidView | GuildWarView
  readonly player: string
  readonly cooldowns: CooldownsView | null
  readonly timeMs: number
  readonly last: Exchange | undefined
  act(action: Json): void
}

/** A button and a number key for each move of a built-in mode. The server alone decides whether one is ready. */
export function Moves({ view, player, cooldowns, timeMs, last, act }: MovesProps): VNode {
  const { moves } = view
  const me = view.players.find((one) => one?.id === player)
  useEffect(() => {
    const press = ({ key, code, target, repeat, ctrlKey, metaKey, altKey }: KeyboardEvent): void => {
      // By `code` too, since the top row of some keyboards gives digits only with Shift.
      const move = moves[Number(/^Digit(\d)$/.exec(code)?.[1] ?? key) - 1]
      const typing = target instanceof HTMLInputElement || target instanceof HTMLSelectElement
      if (move && !(typing || repeat || ctrlKey || metaKey || altKey)) act({ type: move.type })
    }
    addEventListener('keydown', press)
    return () => removeEventListener('keydown', press)
  })
  const waitMs = (type: MoveType): number => Math.max(0, (cooldowns?.readyAtMs[type] ?? timeMs) - timeMs)
  const hindrance = (type: MoveType): string | null => {
    if (waitMs(type) > 0) return seconds(waitMs(type))
    if (type === 'elixir') return me?.hp === 0 ? null : 'When down'
    return me?.hp === 0 ? 'Knocked out' : null
  }
  return (
    <>
      {me && <Health me={me} timeMs={timeMs} />}
      <div class="play-moves">
        {moves.map(({ type, cooldownMs }, index) => (
          <button
            key={type}
            type="button"
            class={`button play-move ${hindrance(type) ? 'hindered' : ''}`}
            aria-keyshortcuts={String(index + 1)}
            onClick={() => act({ type })}
          >
            <span>
              <kbd>{index + 1}</kbd> {words(type)}
            </span>
            <span class="dim">{hindrance(type) ?? 'Ready'}</span>
            <Bar value={waitMs(type)} max={cooldownMs} />
          </button>
        ))}
      </div>
      <p class="play-said" role="status">
        {last && describe(last)}
      </p>
    </>
  )
}

function Health({ me, timeMs }: { me: FighterView; timeMs: number }): VNode {
  return (
    <div class="play-health">
      <p>
        <bdi>{me.name}</bdi>{' '}
        <span class="dim">
          {me.hp > 0
            ? `${count(me.hp)} of ${count(me.maxHp)} HP`
            : `Knocked out for ${seconds(me.returnsAtMs - timeMs)}`}
        </span>
      </p>
      <Bar value={me.hp} max={me.maxHp} />
    </div>
  )
}

function seconds(ms: number): string {
  return `${(Math.max(0, ms) / 1000).toFixed(1)} s`
}

function describe({ answer: { result, error } }: Exchange): string {
  if (error) return REFUSALS[error.code] ?? error.message ?? `${words(error.code)}.`
  const { damage, critical, restored } = isRecord(result) ? result : ({} as Record<string, unknown>)
  if (typeof damage === 'number') return `${critical ? 'Critical hit' : 'Hit'} for ${count(damage)}.`
  return typeof restored === 'number' && restored > 0 ? `Restored ${count(restored)} HP.` : 'Done.'
}
