export interface ErrorCode {
  /** For the manual, in Markdown. */
  readonly meaning: string
  /** The close code, if it ends a connection. 44xx means that trying again will not help. */
  readonly close?: number
  /** The status, if an HTTP request can get it. */
  readonly http?: 400 | 401 | 403 | 404 | 409 | 413 | 429 | 500 | 503
  /** Where else it appears: in an ack, from the client library, or from a command or a node's start. */
  readonly in?: 'ack' | 'client' | 'command'
}

/** Every code that Lasthit gives. `npm run docs` makes the manual's page of errors from it. */
export const ERROR_CODES: Readonly<Record<string, ErrorCode>> = {
  bad_frame: { close: 4400, meaning: 'The frame is malformed' },
  bad_message: { close: 4400, meaning: 'An unknown or misplaced message, or a wrong URL' },
  bad_seq: { close: 4400, meaning: 'A `seq` skips ahead, is over 32 behind, or belongs to another session' },
  unauthorized: {
    close: 4401,
    http: 401,
    meaning: 'The ticket or API key is missing, wrong or expired, or is for another battle or role',
  },
  battle_full: { close: 4403, meaning: 'The battle has its `maxPlayers`' },
  not_on_roster: { close: 4403, meaning: 'The player is on none of the battle’s teams' },
  bad_stats: { close: 4403, meaning: 'The ticket’s `stats` do not fit the mode’s schema' },
  kicked: { close: 4403, meaning: 'An operator removed the player' },
  log_full: { close: 4403, meaning: 'The player has used up `LASTHIT_COMMANDS_PER_PLAYER`' },
  insufficient_balance: {
    close: 4403,
    http: 409,
    meaning:
      'A balance would fall below 0, or `onGrant` refused. An action that can’t be paid for gets it in its ack',
  },
  too_many_battles: { close: 4403, http: 409, meaning: 'The player or the host has reached the `seatLimit`' },
  battle_not_found: { close: 4404, http: 404, meaning: 'No battle has this ID' },
  replaced: { close: 4409, meaning: 'The player has joined on a newer connection or session' },
  too_large: {
    close: 4413,
    http: 413,
    meaning: 'A frame, action or body is past its limit. Headers get 431',
  },
  too_many_in_flight: { close: 4429, meaning: 'Too many actions are unanswered' },
  internal: { close: 4500, http: 500, meaning: 'The node failed, and its log says why' },
  rules_unavailable: { close: 4501, http: 503, meaning: 'This node lacks the battle’s version of its rules' },
  format_unknown: { close: 4501, http: 503, meaning: 'A newer Lasthit wrote the battle’s log' },
  battle_parked: {
    close: 4502,
    http: 409,
    meaning: 'The rules failed, and the battle waits for an operator',
  },
  unavailable: { close: 4503, http: 503, meaning: 'A store is away or too slow' },
  draining: { close: 4503, http: 503, meaning: 'This node is stopping' },
  node_full: { close: 4503, http: 503, meaning: 'This node has no room for another connection or battle' },
  join_timeout: { close: 4508, meaning: 'No `join` came in time' },
  rate_limited: {
    close: 4529,
    http: 429,
    meaning: 'Too many joins, pings, searches, uploads, replays or explanations for now',
  },
  too_many_connections: { close: 4529, meaning: 'The player has too many connections to this node' },
  bad_json: { http: 400, meaning: 'The body is not JSON in UTF-8' },
  bad_request: { http: 400, meaning: 'The path, query, headers or body do not fit the route' },
  bad_config: { http: 400, meaning: 'The mode refuses the battle’s `config`' },
  bad_teams: { http: 400, meaning: '`teams` or `guilds` do not fit the mode' },
  bad_catalog_id: { http: 400, meaning: 'The published catalog has no such boss' },
  bad_id: { http: 400, meaning: 'Your `shardOf` gave no bucket for an ID' },
  unknown_rules: { http: 400, meaning: 'This node has no such mode or version' },
  forbidden: { http: 403, meaning: 'The key’s role does not allow it' },
  reason_required: { http: 400, meaning: 'A change by staff gives no reason' },
  not_found: { http: 404, meaning: 'No such route' },
  entry_not_found: { http: 404, meaning: 'The player’s ledger has no such row' },
  event_not_found: { http: 404, meaning: 'Nobody has defined the event' },
  league_not_found: { http: 404, meaning: 'The event has no league' },
  round_not_found: { http: 404, meaning: 'The round is not paired yet' },
  guild_not_found: { http: 404, meaning: 'No guild has this ID' },
  player_not_found: { http: 404, meaning: 'The player to kick is not in the battle' },
  rank_not_found: { http: 404, meaning: 'The player or guild has no rank in the event' },
  revision_not_found: { http: 404, meaning: 'The catalog has no such revision' },
  run_not_found: { http: 404, meaning: 'No such compensation or correction' },
  not_previewed: { http: 409, meaning: 'The upload or correction differs from its preview' },
  not_correctable: { http: 409, meaning: 'The wrong revision is current, or is the right one' },
  staff_key_not_found: { http: 404, meaning: 'No staff key has this name' },
  staff_key_exists: { http: 409, meaning: 'A staff key in use has this name' },
  battle_exists: { http: 409, meaning: 'The battle was created with another body' },
  battle_over: { http: 409, in: 'ack', meaning: 'The battle ended first' },
  battle_not_ended: {
    http: 409,
    meaning: 'No replay yet: the battle goes on, or ended within the spectators’ delay',
  },
  battle_void: { http: 409, meaning: 'A void battle has no replay' },
  log_pruned: { http: 409, meaning: 'The battle’s log is deleted, and only its outcome is kept' },
  not_parked: { http: 409, meaning: 'Only a parked battle can be voided' },
  too_long: { http: 409, meaning: 'The extension would take the battle past 7 days' },
  key_conflict: { http: 409, meaning: 'The `Idempotency-Key` was used for another request' },
  balance_overflow: { http: 409, meaning: 'A balance would pass 2^53 - 1' },
  already_reversed: { http: 409, meaning: 'The row was reversed before, with another reason' },
  not_reversible: {
    http: 409,
    meaning: 'The row is a reversal, cost, refund or correction, or is corrected',
  },
  guild_full: { http: 409, meaning: 'The guild has 50 members' },
  guild_empty: { http: 409, meaning: 'A guild with no members can’t go to war' },
  guild_not_empty: { http: 409, meaning: 'A guild with members can’t be deleted' },
  in_another_guild: { http: 409, meaning: 'The player must leave their guild first' },
  event_exists: { http: 409, meaning: 'Another definition needs the event’s `revision`' },
  stale_revision: { http: 409, meaning: 'The event has changed since that `revision`' },
  event_closed: { http: 409, meaning: 'The event is past its close, or its ranks are final' },
  league_full: { http: 409, meaning: 'The league has 5,000 guilds' },
  too_many_disqualifications: { http: 409, meaning: 'The event has 5,000' },
  store_denied: { http: 503, meaning: 'A store refuses the login, a privilege or TLS' },
  shard_mismatch: {
    http: 503,
    meaning: 'The list of shards or `shardOf` differs from what the shards record',
  },
  not_migrated: { http: 503, meaning: 'A shard needs `lasthit migrate`' },
  not_durable: {
    http: 503,
    meaning: 'A shard, or a proxy in front of it, is set up so that it could break a guarantee',
  },
  bad_action: {
    in: 'ack',
    meaning: 'The action does not fit the mode’s schema, or the battle has no such skill',
  },
  not_started: { in: 'ack', meaning: 'The battle is in its lobby' },
  paused: { in: 'ack', meaning: 'The battle is paused' },
  rule_error: {
    in: 'ack',
    meaning: 'The rules threw or ran too long, and nothing changed. A join is closed with 4403',
  },
  cooldown: { in: 'ack', meaning: 'Built-in modes: the action is not ready' },
  knocked_out: { in: 'ack', meaning: 'Built-in modes: the player has 0 HP' },
  bad_target: { in: 'ack', meaning: 'Built-in modes: the target is not legal, or there is none' },
  closed: { in: 'client', meaning: 'You closed the client' },
  session_lost: {
    in: 'client',
    meaning: 'The player joined elsewhere while the action was on its way. It may have counted',
  },
  bad_url: { in: 'client', meaning: 'The `url` can’t be connected to' },
  bad_settings: { in: 'command', meaning: 'A setting or the config file is missing or wrong' },
  bad_option: { in: 'command', meaning: 'A flag’s value is wrong' },
  bad_ticket: { in: 'command', meaning: 'The flags of `token` make no valid ticket' },
  bad_file: { http: 400, in: 'command', meaning: 'The compensation file has faults' },
  bad_cell: { in: 'command', meaning: 'One cell of that file is wrong' },
  bad_catalog: { http: 400, in: 'command', meaning: 'The catalog’s files have faults' },
  catalog_conflict: {
    http: 409,
    in: 'command',
    meaning: 'Someone has published since the pull or the preview',
  },
  catalog_edited: { in: 'command', meaning: 'A pull would overwrite unpublished changes' },
  cannot_listen: { in: 'command', meaning: 'The host and port can’t be bound' },
  no_uws: { in: 'command', meaning: 'uWebSockets.js can’t be loaded' },
  bad_table: { in: 'command', meaning: 'A reshard can’t move one of your tables' },
  key_clash: { in: 'command', meaning: 'Two rows that move have one key' },
  shards_in_use: {
    in: 'command',
    meaning: 'A reshard, or the migration from 0.1.0, needs every node stopped',
  },
  reshard_running: { in: 'command', meaning: 'Another reshard is running or unfinished' },
  reshard_switched: { in: 'command', meaning: 'It is too late to cancel the reshard' },
  reshard_differs: { in: 'command', meaning: 'A copied table differs from its source' },
}

/** Whether it is one of Lasthit's own reasons to end a connection, and not a mode's. */
export function closesSocket(code: string): boolean {
  return ERROR_CODES[code]?.close !== undefined
}

/** A mode's own refusal of a player closes with 4403. */
export function closeCodeOf(code: string): number {
  return ERROR_CODES[code]?.close ?? 4403
}

/** A code that has no status is taken for a refusal by the state of things, which is a conflict. */
export function statusOf(code: string): NonNullable<ErrorCode['http']> {
  return ERROR_CODES[code]?.http ?? 409
}
