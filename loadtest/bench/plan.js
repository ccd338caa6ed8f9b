import { lasthit, SIDES } from './sides.js'
import { WORKLOADS } from './workloads/index.js'

function contendersFor(workload, { sides: chosen, otherBuild }) {
  const { sides, otherSides = [], cases = [null], repeated, thisBuildOnly } = WORKLOADS[workload]
  const able = [...sides, ...otherSides]
  return (chosen?.filter((name) => able.includes(name)) ?? sides).flatMap((name) => {
    const side = SIDES[name]
    const builds = [[name, side]]
    if (otherBuild && side.build && !thisBuildOnly)
      builds.push([`${name}, other build`, lasthit(side.transport, otherBuild)])
    return cases.flatMap((caseName) =>
      builds.map(([label, side]) => ({
        side,
        caseName,
        isRepeated: repeated?.includes(name) ?? true,
        contender: caseName ? `${label}, ${caseName}` : label,
      })),
    )
  })
}

/** The trials of a round. Each has a side, and the workloads that it plays in turn on the same servers. */
export function planTrials(workloads, choices) {
  const trials = []
  for (const workload of Object.keys(WORKLOADS).filter((name) => workloads.includes(name))) {
    for (const entry of contendersFor(workload, choices)) {
      const earlier = trials.find(
        (trial) =>
          trial.contender === entry.contender && trial.workloads.includes(WORKLOADS[workload].continues),
      )
      if (earlier) earlier.workloads.push(workload)
      else trials.push({ ...entry, workloads: [workload] })
    }
  }
  return trials
}
