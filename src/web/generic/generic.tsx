import type { VNode } from 'preact'
import { seriesOf } from '../battle/history.js'
import { Ranking } from '../battle/ranking.js'
import { namer, type Scene } from '../battle/scene.js'
import { standingsOf } from '../battle/standings.js'
import { isRecord } from '../battle/views.js'
import { count, percent, words } from '../format.js'
import { Bar } from '../parts/bar.js'
import { Chart } from '../parts/chart.js'
import { Figure, Panel } from '../parts/panel.js'
import { type Cells, PLAYER_COLUMNS, type PlayerTable, playerTableIn, rowsOf } from './player-table.js'
import { Table, textOf } from './table.js'

const MAX_FIELDS = 24
const MAX_CHARTS = 4

function isNested(value: unknown): value is object {
  return typeof value === 'object' && value !== null
}

/** Any view at all: its HP and plain values, then the ranking, charts of the numbers that move, and tables. */
export function Generic(scene: Scene): VNode {
  const { view, roster, history, untilMs } = scene
  const nameOf = namer(roster)
  const record = isRecord(view) ? view : { state: view }
  const { hp, maxHp } = record
  const hasBar = typeof hp === 'number' && typeof maxHp === 'number'
  const fields = Object.entries(record).slice(0, MAX_FIELDS)
  const shownElsewhere = hasBar ? ['name', 'hp', 'maxHp'] : ['name']
  const figures = fields.filter(([name, value]) => !isNested(value) && !shownElsewhere.includes(name))
  const charts = fields
    .filter(([name, value]) => typeof value === 'number' && !(hasBar && name === 'maxHp'))
    .sort(([a], [b]) => Number(b === 'hp') - Number(a === 'hp'))
    .map(([name]) => ({ name, points: seriesOf(history, [name]) }))
    .filter(({ points }) => new Set(points.map(({ values }) => values[0])).size > 1)
    .slice(0, MAX_CHARTS)
  const players = playerTableIn(view, roster)
  const tables = fields.flatMap(([name, value]) => {
    if (!isNested(value)) return []
    const rows = name === players?.field ? playerRows(players, scene) : plainRows(value)
    return rows ? <Table key={`table ${name}`} title={words(name)} rows={rows} nameOf={nameOf} /> : []
  })
  return (
    <>
      {(hasBar || figures.length > 0) && (
        <section class="panel stack" aria-label="Figures">
          {hasBar && (
            <div class="health boss-hp">
              <span class="name">HP</span>
              <span class="dim">
                {count(hp)} / {count(maxHp)}
              </span>
              <b>{percent(hp, maxHp)}</b>
              <Bar value={hp} max={maxHp} trail />
            </div>
          )}
          <dl class="figures">
            {figures.map(([name, value]) => (
              <Figure key={name} label={words(name)}>
                <bdi>{textOf(value, nameOf)}</bdi>
              </Figure>
            ))}
          </dl>
        </section>
      )}
      <div class="generic">
        <Ranking scene={scene} title="Ranking" top={10} />
        {charts.map(({ name, points }) => (
          <Panel key={name} title={`${words(name)} over time`}>
            <Chart points={points} names={[words(name)]} untilMs={untilMs} />
          </Panel>
        ))}
        {tables}
      </div>
    </>
  )
}

function plainRows(list: object): [string | null, Cells][] {
  return rowsOf(list).map(([key, cells]) => [Array.isArray(list) ? null : key, cells])
}

/** In the order of the ranking. Null if the table says nothing that the ranking doesn't. */
function playerRows({ rows, score }: PlayerTable, scene: Scene): [null, Cells][] | null {
  const byId = new Map(rows.map((row) => [row.player.id, row]))
  const ranked = standingsOf(scene).players.flatMap(({ id, name, contribution, kicked }) => {
    const row = byId.get(id)
    if (!row) return []
    const rest = Object.entries(row.cells).filter(([column]) => !PLAYER_COLUMNS.includes(column))
    const repeats = rest.length === 1 && (kicked || row.cells[score] === contribution)
    return { cells: { player: name, ...Object.fromEntries(rest) }, repeats }
  })
  return ranked.every(({ repeats }) => repeats) ? null : ranked.map(({ cells }) => [null, cells])
}
