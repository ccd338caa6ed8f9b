import type { ComponentChildren } from 'preact'
import type { Outcome } from '../../client/index.js'
import { words } from '../format.js'

const NO_WINNER: Readonly<Record<string, string>> = {
  timeout: 'Time ran out',
  cancelled: 'Cancelled',
  void: 'Declared void',
}

export interface Result {
  readonly won: boolean
  readonly headline: ComponentChildren
  readonly detail: ComponentChildren
}

/** An outcome in words. */
export function tell({ reason, winner, winningTeam }: Outcome, winnerName?: string | null): Result {
  const player = winner !== null && <bdi>{winnerName ?? winner}</bdi>
  if (winningTeam === null && !player) {
    const byOperator = reason === 'cancelled' || reason === 'void'
    const detail = byOperator
      ? 'An operator ended this battle, with no winner and no rewards.'
      : 'Nobody won.'
    return { won: false, headline: NO_WINNER[reason] ?? words(reason), detail }
  }
  const headline = <>{winningTeam === null ? player : <bdi>{winningTeam}</bdi>} wins</>
  if (reason === 'killed') {
    const detail =
      winningTeam !== null && player ? <>{player} landed the last hit.</> : 'Landed the last hit.'
    return { won: true, headline, detail }
  }
  const how = reason === 'timeout' ? 'Ahead when time ran out.' : `${words(reason)}.`
  return {
    won: true,
    headline,
    detail:
      winningTeam !== null && player ? (
        <>
          {how} Best player: {player}.
        </>
      ) : (
        how
      ),
  }
}
