import { fileURLToPath } from 'node:url'
import { checkCatalog } from '../../features/catalog/check.js'
import { readFolder } from '../../features/catalog/folder.js'
import { DEMO_AUTHOR, Revisions } from '../../features/catalog/revisions.js'
import { describeFault } from '../../features/spreadsheets/fault.js'
import { withShards } from '../../offline.js'
import type { ServerOptions } from '../../options.js'
import { LasthitError } from '../../protocol/errors.js'

const SAMPLE_DIR = fileURLToPath(new URL('../../../catalog', import.meta.url))

export interface SampleRaid {
  readonly request: { readonly config: object }
  /** Its ID in the published catalog, if it is there. */
  readonly catalog?: string
}

/** The sample's first raid. The sample is published for it, unless the developer has published a catalog. */
export function sampleRaid(options: ServerOptions): Promise<SampleRaid> {
  return withShards(options, async (shards, rules) => {
    const { catalog, faults } = await checkCatalog(await readFolder(SAMPLE_DIR), rules)
    const boss = catalog?.bosses.find((one) => one.rules === 'raid')
    if (!catalog || !boss) {
      const lines = [`The demo needs a raid from ${SAMPLE_DIR}.`, ...faults.map(describeFault)]
      throw new LasthitError('bad_catalog', lines.join('\n'))
    }
    const { id, ...request } = boss
    try {
      await new Revisions(shards).publish(catalog, undefined, DEMO_AUTHOR)
      return { request, catalog: id }
    } catch (error) {
      if (error instanceof LasthitError && error.code === 'catalog_conflict') return { request }
      throw error
    }
  })
}
