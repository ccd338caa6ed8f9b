export type { Award, Grant } from '../engine/verdict.js'
export type { Outcome } from '../protocol/messages.js'
export { RulesFault } from './rules-fault.js'
export { type Answer, type TestBattle, type TestOptions, testBattle } from './test-battle.js'
