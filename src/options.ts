import type { VerifyTicket } from './gateway/tickets.js'
import type { OnGrant } from './ledger/grant-hook.js'
import type { Rules } from './rules/rules.js'
import type { Settings } from './runtime/settings.js'
import type { ShardOf } from './store/mysql/shard-map.js'

/** What a studio passes to `createServer`, or exports from its config file. A setting left out comes from the environment. */
export interface ServerOptions extends Partial<Settings> {
  /** Served beside the built-in modes. */
  readonly rules?: readonly Rules[]
  /** Takes the place of the check of signed tickets. */
  readonly verifyTicket?: VerifyTicket
  readonly shardOf?: ShardOf
  /** Tables of the studio's own that `lasthit reshard` carries along, each with its column of player IDs. */
  readonly playerTables?: Readonly<Record<string, string>>
  readonly onGrant?: OnGrant
  /** Items whose balance is in a table of the studio's, where `onGrant` takes, returns and refuses them. */
  readonly externalItems?: readonly string[]
  /** Gets each line of the log, as JSON, in place of standard output. */
  readonly logTo?: { write(line: string): void }
}
