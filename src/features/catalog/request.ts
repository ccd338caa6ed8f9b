import type { z } from 'zod'
import { type BattleRequest, battleRequestSchema } from '../../engine/definition.js'
import { LasthitError } from '../../protocol/errors.js'
import { idSchema } from '../../protocol/values.js'
import type { Revisions } from './revisions.js'

/** A request for a battle, which may name a boss of the catalog in place of rules and a config. */
export const creationSchema = battleRequestSchema
  .partial({ rules: true })
  .extend({
    catalog: idSchema.optional().describe('A boss of the catalog, in place of rules, version and config.'),
  })
  .superRefine((body, context) => {
    const fault = (key: string, message: string): void =>
      context.addIssue({ code: 'custom', path: [key], message })
    if (body.catalog === undefined) {
      if (body.rules === undefined) fault('rules', 'is missing, and there is no catalog ID')
      return
    }
    for (const key of ['rules', 'version', 'config'] as const) {
      if (body[key] !== undefined) fault(key, 'comes from the catalog, so leave it out')
    }
  })

export async function resolveRequest(
  revisions: Revisions,
  { catalog: id, ...request }: z.infer<typeof creationSchema>,
): Promise<BattleRequest> {
  if (id === undefined) return request as BattleRequest
  const { revision, bosses } = await revisions.current()
  const boss = bosses.find((one) => one.id === id)
  // A copy, because the bosses are kept for the next request and a mode's schema may change its input.
  if (boss) {
    const { rules, version, config, tickMs } = structuredClone(boss)
    return { tickMs, ...request, rules, version, config, catalog: { id, revision } }
  }
  const why =
    revision === 0
      ? 'none is published yet; run lasthit catalog publish'
      : `revision ${revision} has no ${JSON.stringify(id)}`
  throw new LasthitError('bad_catalog_id', `catalog: ${why}`)
}
