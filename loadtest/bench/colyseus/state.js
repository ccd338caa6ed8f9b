// The public views of the raid and the guild war, field for field. `number` takes as few bytes as its value needs.
import { schema, t } from '@colyseus/schema'

const numbers = (...names) => Object.fromEntries(names.map((name) => [name, t.number()]))

const fighterFields = () => ({
  id: t.string(),
  name: t.string(),
  online: t.boolean(),
  ...numbers('contribution', 'hp', 'maxHp', 'returnsAtMs', 'buffUntilMs'),
})

export const Fighter = schema(fighterFields(), 'Fighter')
const Member = schema({ ...fighterFields(), team: t.string(), joined: t.boolean() }, 'Member')
const Guild = schema({ id: t.string(), ...numbers('hp', 'maxHp', 'score', 'combo') }, 'Guild')
const Move = schema({ type: t.string(), cooldownMs: t.number() }, 'Move')
const Phase = schema({ name: t.string(), hp: t.number() }, 'Phase')
export const Hit = schema(
  { player: t.string(), critical: t.boolean(), ...numbers('atMs', 'damage', 'hpBefore', 'hpAfter') },
  'Hit',
)

const battleFields = () => ({
  name: t.string(),
  moves: t.array(Move),
  notableHits: t.array(Hit),
  lastHits: t.array(Hit),
})

const RaidState = schema(
  {
    ...battleFields(),
    ...numbers('hp', 'maxHp', 'phase', 'debuffUntilMs', 'counterAtMs'),
    phases: t.array(Phase),
    players: t.array(Fighter),
  },
  'RaidState',
)

const WarState = schema({ ...battleFields(), teams: t.array(Guild), players: t.array(Member) }, 'WarState')

/** From the view of a battle that nobody has joined yet, and whose boss has no phases. */
export function stateOf({ moves, teams, players, phases, notableHits, lastHits, ...scalars }) {
  const state = teams ? new WarState(scalars) : new RaidState(scalars)
  for (const move of moves) state.moves.push(new Move(move))
  for (const team of teams ?? []) state.teams.push(new Guild(team))
  for (const player of players) state.players.push(new Member(player))
  return state
}
