import { formatNumber } from './report/statistics.js'
import { lasthit, SIDES } from './sides.js'
import { Trial } from './trial.js'
import { WORKLOADS } from './workloads/index.js'

const LOG_TAIL_LINES = 10

/** Every pairing of a workload with a side and a case. */
export function planTrials(workloads, chosenSides) {
  return workloads.flatMap((workload) => {
    const { sides, otherSides, cases = [null] } = WORKLOADS[workload]
    const able = [...sides, ...otherSides]
    return (chosenSides?.filter((side) => able.includes(side)) ?? sides).flatMap((side) =>
      cases.map((name) => ({ workload, side, name, contender: name ? `${side}, ${name}` : side })),
    )
  })
}

/** Follows each trial of Lasthit with the same trial of another build. */
export function withOtherBuild(plan, build) {
  return plan.flatMap((entry) =>
    SIDES[entry.side].build
      ? [entry, { ...entry, build, contender: `${entry.contender}, other build` }]
      : [entry],
  )
}

async function runTrial({ workload, side, name, build }, stores, options) {
  const trial = new Trial(build ? lasthit(SIDES[side].transport, build) : SIDES[side], stores, options)
  try {
    await trial.emptyStores()
    return { figures: await WORKLOADS[workload].run(trial, name) }
  } catch (error) {
    console.error(trial.serverOutput.trimEnd().split('\n').slice(-LOG_TAIL_LINES).join('\n'))
    return { failure: error.message }
  } finally {
    await trial.close()
  }
}

/** Sides take turns, and every other round goes backwards, so that none always follows the same one. */
export async function* runRounds(plan, stores, options) {
  for (let round = 1; round <= options.rounds; round++) {
    for (const entry of round % 2 === 1 ? plan : plan.toReversed()) {
      const { workload, contender } = entry
      const startedAt = performance.now()
      const { figures, failure } = await runTrial(entry, stores, options)
      const took = `${((performance.now() - startedAt) / 1000).toFixed(0)} s`
      const shown = WORKLOADS[workload].columns
        .filter((figure) => figures?.[figure] !== undefined)
        .slice(0, 3)
      const gist = failure ?? shown.map((figure) => `${figure} ${formatNumber(figures[figure])}`).join(', ')
      console.error(
        `round ${round}, ${workload}, ${contender} (${took}): ${failure ? 'FAILED: ' : ''}${gist}`,
      )
      yield { round, workload, contender, figures, failure }
    }
  }
}
