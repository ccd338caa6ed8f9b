import { formatNumber } from './report/statistics.js'
import { Trial } from './trial.js'
import { WORKLOADS } from './workloads/index.js'

const LOG_TAIL_LINES = 10

/** Resolves with a result for each workload. No figure counts unless the whole trial passes its checks. */
async function runTrial({ workloads, side, caseName }, stores, options) {
  const trial = new Trial(side, stores, options)
  try {
    await trial.emptyStores()
    const results = []
    for (const workload of workloads)
      results.push({ workload, figures: await WORKLOADS[workload].run(trial, caseName) })
    await trial.verify()
    return results
  } catch (error) {
    console.error(trial.serverOutput.trimEnd().split('\n').slice(-LOG_TAIL_LINES).join('\n'))
    return workloads.map((workload) => ({ workload, failure: error.message }))
  } finally {
    await trial.close()
  }
}

function gistOf({ workload, figures, failure }) {
  if (failure) return `${workload} FAILED: ${failure}`
  const shown = WORKLOADS[workload].columns.filter((figure) => Number.isFinite(figures[figure])).slice(0, 4)
  return `${workload}: ${shown.map((figure) => `${figure} ${formatNumber(figures[figure])}`).join(', ')}`
}

/** Sides take turns, and every other round goes backwards, so that none always follows the same one. */
export async function* runRounds(plan, stores, options) {
  const repeated = plan.filter(({ isRepeated }) => isRepeated)
  for (let round = 1; round <= options.rounds; round++) {
    const trials = round === 1 ? plan : repeated
    for (const entry of round % 2 === 1 ? trials : trials.toReversed()) {
      const { contender } = entry
      const startedAt = performance.now()
      const results = await runTrial(entry, stores, options)
      const took = `${((performance.now() - startedAt) / 1000).toFixed(0)} s`
      console.error(`round ${round}, ${contender} (${took}), ${results.map(gistOf).join('; ')}`)
      for (const result of results) yield { round, contender, ...result }
    }
  }
}
