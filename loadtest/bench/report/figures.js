export const LABELS = {
  actionsPerSecond: 'Actions a second',
  ackP50Ms: 'Ack p50, ms',
  ackP99Ms: 'Ack p99, ms',
  ackP99Ticks: 'Ack p99, ticks',
  cpuPerActionUs: 'CPU per action, µs',
  storesPerActionUs: 'Of that in the stores, µs',
  serverCpuPercent: 'Server CPU, % of a core',
  generatorCpuPercent: 'Generator CPU, % of a core',
  ticksPerSecond: 'Ticks a second',
  bytesDown: 'Bytes a second to a player',
  bytesUp: 'Bytes a second from a player',
  players: 'Players',
  receivedMb: 'Sent to the players, MB',
  roundTripMs: 'Round trip to Redis under this load, ms',
  pacedAckP50Ms: 'At 2 actions a second: ack p50, ms',
  pacedAckP99Ms: 'At 2 actions a second: ack p99, ms',
  admitSeconds: 'Admitting them, s',
  kbPerSocket: 'Memory per socket, KiB',
  residentMb: 'Server memory in all, MiB',
  grantsPerSecond: 'Grants a second',
  announcementP50Ms: 'Kill to announcement p50, ms',
  announcementP99Ms: 'Kill to announcement p99, ms',
  rewardP50Ms: 'Kill to reward p50, ms',
  rewardP99Ms: 'Kill to reward p99, ms',
  joinMs: 'Join, ms',
  coldJoinMs: 'Join on a node that must load the battle, ms',
  spectatorTicksPerSecond: 'Ticks a second to a spectator',
}

/** The sides and cases that ran a workload, in order. */
export function contendersOf(runs, workload) {
  return [...new Set(runs.filter((run) => run.workload === workload).map((run) => run.contender))]
}

/** One figure from each round that has it. A run that failed has none. */
export function valuesOf(runs, workload, contender, figure) {
  return runs
    .filter((run) => run.workload === workload && run.contender === contender)
    .map((run) => run.figures?.[figure])
    .filter(Number.isFinite)
}
