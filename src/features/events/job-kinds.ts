/** The kinds of job that an event can have. */
export const EVENT_JOBS = {
  /** Takes the event from its closing time to `closed`. */
  close: 'event-close',
  /** Pays a run of ranks, which the key names. */
  pay: 'event-pay',
  /** Pairs or skips a league's next round. */
  pair: 'league-pair',
  /** Creates a round's battles, and records how they end. The key is the round. */
  wars: 'league-wars',
  /** The key is a round, or empty for the close. */
  webhook: 'event-webhook',
} as const
