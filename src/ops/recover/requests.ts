import type { Receipt, RequestRecord } from '../../ledger/request-record.js'
import type { Shard } from '../../store/mysql/shard.js'
import { keptReplies } from '../../store/redis/reply-cache.js'
import { quoted } from '../audit/report.js'
import type { Finding, Recovery } from './step.js'

/** A grant, spend or exchange is on its player's shard alone. Only a receipt that Redis still keeps tells of a lost one. */
export async function* lostRequests({ pulses, redis }: Recovery): AsyncGenerator<Finding> {
  if (!redis) return
  for (const [shard, { namespace, former_namespace }] of pulses) {
    for (const name of [former_namespace, namespace].filter(Boolean)) {
      for await (const [[player = '', key = ''], record] of keptReplies<RequestRecord>(redis, name)) {
        if (record.refused || (await isStored(shard, player, key))) continue
        const { entries }: Receipt = JSON.parse(record.reply)
        const items = entries.map(({ amount, item }) => `${amount} ${quoted(item)}`).join(', ')
        const kind = entries[0]?.source.kind ?? 'request'
        const what = `Player ${quoted(player)} has lost the ${kind} with the key ${quoted(key)}: ${items}.`
        yield { what, loss: { kind, player } }
      }
    }
  }
}

async function isStored(shard: Shard, player_id: string, request_key: string): Promise<boolean> {
  const rows = await shard.use((db) =>
    db
      .selectFrom('lasthit_requests')
      .select('refused')
      .where((eb) => eb.and({ player_id, request_key }))
      .execute(),
  )
  return rows.length > 0
}

/** For all that no other store has a trace of. */
export async function* lostTime({ pulses, behind }: Recovery): AsyncGenerator<Finding> {
  for (const shard of behind) {
    const since = new Date(pulses.get(shard)?.pulse_at ?? 0).toISOString()
    const rest =
      'postings that are not listed here, compensation, actions, new battles, catalog revisions, corrections and entries of the staff log'
    yield {
      what: `Shard ${shard.index} last heard from a node at ${since}. Since about then it may have lost ${rest}.`,
      loss: { kind: 'time' },
    }
  }
}
