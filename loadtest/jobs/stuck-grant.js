import { SLOW_PLAYER } from './config.js'
import { secondsUntil, withRig } from './rig.js'

const BYSTANDERS = Array.from({ length: 99 }, (_, n) => `p${n}`)
const LOCKED_PLAYER = 'p30-locked'

/** The seconds from a battle's outcome until the last of its other players is paid. */
export function measureStuckGrant(stores, cause) {
  return withRig(stores, async ({ query, count, create }) => {
    const stuck = cause === 'lock' ? LOCKED_PLAYER : SLOW_PLAYER
    if (cause === 'lock') {
      // Without this, the open transaction would keep seeing the tables as they were.
      await query(stuck, 'SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED')
      await query(stuck, 'BEGIN')
      await query(stuck, 'INSERT INTO lasthit_players VALUES (?, 0)', [stuck])
    }
    const payees = BYSTANDERS.toSpliced(30, 0, stuck)
    await create('war', { rules: 'sleeper', config: { durationMs: 1000, payees } })
    await secondsUntil(Date.now(), () => count('lasthit_outcomes'))
    const [outcome] = await query('war', 'SELECT closed_at FROM lasthit_outcomes')
    if (!outcome) throw new Error('The battle did not close.')
    const othersArePaid = async () =>
      (await count('lasthit_results', `player_id <> '${stuck}'`)) === BYSTANDERS.length
    return secondsUntil(outcome.closed_at, othersArePaid)
  })
}
