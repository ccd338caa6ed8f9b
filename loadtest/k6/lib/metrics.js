import { Counter, Rate, Trend } from 'k6/metrics'

export const timeToJoin = new Trend('time_to_join', true)
export const timeToRejoin = new Trend('time_to_rejoin', true)
export const actionToAck = new Trend('action_to_ack', true)
export const killToAnnouncement = new Trend('kill_to_announcement', true)
export const killToReward = new Trend('kill_to_reward', true)
export const killToSpectator = new Trend('kill_to_spectator', true)

export const acks = new Counter('acks')
export const resends = new Counter('resends')
export const refunds = new Counter('refunds')
export const faults = new Counter('faults')
export const battlesJudged = new Counter('battles_judged')

export const oneWinner = new Rate('one_winner')
export const paidOnce = new Rate('paid_once')
export const hitsCountOnce = new Rate('hits_count_once')
export const costsCountOnce = new Rate('costs_count_once')
export const tableAgrees = new Rate('table_agrees')
export const spectatorsServed = new Rate('spectators_served')

export function reportFault(who, what) {
  faults.add(1)
  console.warn(`${who}: ${what}`)
}

/** A limit on a metric with no samples passes, so the counts are there to fail a run that did nothing. */
export function thresholdsOf(plan) {
  return {
    battles_judged: [`count==${plan.BATTLES}`],
    acks: ['count>0'],
    faults: ['count==0'],
    one_winner: ['rate==1'],
    paid_once: ['rate==1'],
    hits_count_once: ['rate==1'],
    time_to_join: [`p(99)<${plan.JOIN_P99_MS}`],
    action_to_ack: [`p(99)<${plan.ACK_P99_MS}`],
    kill_to_reward: [`p(99)<${plan.REWARD_P99_MS}`],
    ...(plan.STORMS > 0 && { resends: ['count>0'], time_to_rejoin: [`p(99)<${plan.JOIN_P99_MS}`] }),
    ...(plan.SPECTATORS > 0 && { spectators_served: ['rate==1'] }),
  }
}
