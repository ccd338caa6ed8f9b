import type { VNode } from 'preact'
import { count, percent, words } from '../format.js'
import { Bar } from '../parts/bar.js'
import { Chart } from '../parts/chart.js'
import { Figure, Panel } from '../parts/panel.js'
import { historyOf } from './history.js'
import type { Scene } from './scene.js'
import { isRecord, numbersIn } from './views.js'

const MAX_FIELDS = 24
const MAX_CHARTS = 4
const MAX_ROWS = 50
const MAX_COLUMNS = 8
const MAX_CHARS = 200

function textOf(value: unknown): string {
  if (typeof value === 'number') return count(value)
  if (typeof value === 'boolean') return value ? 'Yes' : 'No'
  const text =
    typeof value === 'string' ? value : value === null || value === undefined ? '–' : JSON.stringify(value)
  return text.length > MAX_CHARS ? `${text.slice(0, MAX_CHARS)}…` : text
}

/** Any view at all: plain values as figures, numbers that move as charts, and the rest as tables. */
export function Generic({ view, history, untilMs }: Scene): VNode {
  const record = isRecord(view) ? view : { state: view }
  const fields = Object.entries(record).slice(0, MAX_FIELDS)
  const isNested = (value: unknown): value is object => typeof value === 'object' && value !== null
  const figures = fields.filter(([name, value]) => !isNested(value) && name !== 'name')
  const charts = numbersIn(view)
    .map(([name]) => ({ name, samples: historyOf(history, name) }))
    .filter(({ samples }) => new Set(samples.map(({ values }) => values[0])).size > 1)
    .slice(0, MAX_CHARTS)
  const { hp, maxHp } = record
  return (
    <>
      {figures.length > 0 && (
        <section class="panel stack" aria-label="Figures">
          <dl class="figures">
            {figures.map(([name, value]) => (
              <Figure key={name} label={words(name)}>
                <bdi>{textOf(value)}</bdi>
              </Figure>
            ))}
          </dl>
          {typeof hp === 'number' && typeof maxHp === 'number' && (
            <div class="health boss-hp">
              <span class="name">HP</span>
              <b>{percent(hp, maxHp)}</b>
              <Bar value={hp} max={maxHp} trail />
            </div>
          )}
        </section>
      )}
      <div class="generic">
        {charts.map(({ name, samples }) => (
          <Panel key={name} title={`${words(name)} over time`}>
            <Chart samples={samples} names={[words(name)]} untilMs={untilMs} />
          </Panel>
        ))}
        {fields.map(
          ([name, value]) =>
            isNested(value) && <Table key={`table ${name}`} title={words(name)} value={value} />,
        )}
      </div>
    </>
  )
}

function Table({ title, value }: { title: string; value: object }): VNode {
  const entries = Object.entries(value)
  const rows = entries
    .slice(0, MAX_ROWS)
    .map(([key, row]): [string, Record<string, unknown>] => [key, isRecord(row) ? row : { value: row }])
  const columns = [...new Set(rows.flatMap(([, row]) => Object.keys(row)))].slice(0, MAX_COLUMNS)
  const classOf = (column: string): string => (typeof rows[0]?.[1][column] === 'number' ? 'number' : 'text')
  const isList = Array.isArray(value)
  return (
    <Panel title={title} aside={entries.length > MAX_ROWS && `First ${MAX_ROWS} of ${count(entries.length)}`}>
      {rows.length === 0 ? (
        <p class="nothing">Empty.</p>
      ) : (
        <div class="scrolls">
          <table>
            <thead>
              <tr>
                <th>{isList ? '#' : 'Key'}</th>
                {columns.map((column) => (
                  <th key={column} class={classOf(column)}>
                    {words(column)}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {rows.map(([key, row]) => (
                <tr key={key}>
                  <td class={isList ? 'rank' : 'dim'}>{isList ? Number(key) + 1 : key}</td>
                  {columns.map((column) => (
                    <td key={column} class={classOf(column)}>
                      <bdi>{textOf(row[column])}</bdi>
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </Panel>
  )
}
