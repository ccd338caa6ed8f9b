import { inject } from 'vitest'
import { startDriver } from '../../clients/conformance/driver.js'
import { until } from '../fleet/fight.js'
import { uniqueId } from '../support/fleet.js'

/** A process that runs C# clients. Call `stop()` when done. */
export function startCsharp() {
  const { mono, driver: program, env } = inject('csharp')
  const driver = startDriver(mono, [program], env)
  return {
    ...driver,
    typed: (name, json) => driver.call({ do: 'typed', name, json }),
    async open(options) {
      const id = uniqueId('client')
      const call = (what, more = {}) => driver.call({ do: what, id, ...more })
      await call('open', { role: 'player', encoding: 'compact', ...options })
      return {
        call,
        act: (action) => call('act', { action }),
        report: () => call('report'),
        /** The first report that passes. */
        async when(passes) {
          let report: unknown
          await until(`${passes}`, async () => {
            report = await call('report')
            return passes(report)
          })
          return report
        },
      }
    },
  }
}

export const isAnswered = ({ answers }) => !answers.includes(null)
