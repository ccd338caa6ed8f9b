// mysql2's declarations need Node's, which TypeScript 6 loads only when asked.
/// <reference types="node" preserve="true" />

// The ledger's declarations name its tables, which a user's compiler finds only through an import.
import './ledger/tables.js'

export type { PairGuilds, RoundToPair } from './features/events/league/pairing.js'
export { signTicket, type Ticket, type VerifyTicket } from './gateway/tickets.js'
export type { GrantTransaction, OnGrant, Posting } from './ledger/grant-hook.js'
export { audit, migrate } from './offline.js'
export type { AuditReport } from './ops/audit/audit.js'
export type { RecoverReport, RecoverRequest } from './ops/recover/recover.js'
export { type ReshardRequest, reshard } from './ops/reshard/reshard.js'
export type { ServerOptions } from './options.js'
export { LasthitError } from './protocol/errors.js'
export { recover } from './recover.js'
export { createServer, type Server } from './server.js'
export { BUCKETS, hashToBucket, type ShardOf } from './store/mysql/shard-map.js'
