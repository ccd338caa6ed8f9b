import { z } from 'zod'
import type { RuleBook } from '../../engine/rule-book.js'
import { LasthitError } from '../../protocol/errors.js'
import { type Route, route } from '../../protocol/route.js'
import type { InTurn } from '../../runtime/turns.js'
import { checkPreviewed, faultyUpload, listFaults, sourceOf } from '../spreadsheets/uploads.js'
import { bossSchema } from './bosses.js'
import { changesBetween } from './changes.js'
import { type Checked, checkCatalog } from './check.js'
import { readFiles } from './folder.js'
import type { Revisions } from './revisions.js'
import {
  catalogPreviewSchema,
  catalogUploadSchema,
  publicationSchema,
  publishedSchema,
  revisionFilesSchema,
  revisionListSchema,
  revisionSchema,
} from './schemas.js'

const REVISIONS_SHOWN = 100

export function catalogRoutes(
  { revisions, rules }: { revisions: Revisions; rules: RuleBook },
  inTurn: InTurn,
): Route[] {
  const check = ({ files, encoding }: z.infer<typeof catalogUploadSchema>): Promise<Checked> =>
    inTurn(async () => checkCatalog(await readFiles(files.map((file) => sourceOf(file, encoding))), rules))
  return [
    route({
      method: 'GET',
      path: '/v1/catalog',
      summary: 'Read the bosses that a battle can be created from.',
      reply: z.object({
        revision: z.int().describe('0 until one is published.'),
        bosses: z.array(bossSchema),
      }),
      async handle() {
        const { revision, bosses } = await revisions.current()
        return { body: { revision, bosses: [...bosses] } }
      },
    }),
    route({
      method: 'POST',
      path: '/v1/catalog/preview',
      summary: 'Check a catalog’s files, and say what publishing them would change.',
      readOnly: true,
      body: catalogUploadSchema,
      reply: catalogPreviewSchema,
      async handle({ body }) {
        const { catalog, faults, notes } = await check(body)
        const { revision: from, bosses } = await revisions.current()
        const changes = catalog ? await changesBetween(bosses, catalog.bosses) : []
        return {
          body: { ...listFaults(faults), notes: [...notes], from, digest: catalog?.digest ?? null, changes },
        }
      },
    }),
    route({
      method: 'POST',
      path: '/v1/catalog/revisions',
      summary:
        'Publish the files that were previewed, unless someone has published since. A repeat is harmless.',
      body: publicationSchema,
      reply: publishedSchema,
      statuses: { 201: 'Published', 200: 'The current revision has these files' },
      logDetails: ({ body: { from, digest } }) => ({ from, digest }),
      async handle({ body, actor }) {
        const { catalog, faults } = await check(body)
        if (!catalog) throw faultyUpload('bad_catalog', faults)
        checkPreviewed(catalog.digest, body.digest)
        const { revision, stored } = await revisions
          .publish(catalog, { revision: body.from }, actor.name)
          .catch((error) => {
            if (error.code !== 'catalog_conflict') throw error
            // The command's advice is about folders and flags.
            throw new LasthitError(
              error.code,
              'Nothing was published, as someone has published since the preview.',
            )
          })
        return { status: stored ? 201 : 200, body: { revision } }
      },
    }),
    route({
      method: 'GET',
      path: '/v1/catalog/revisions',
      summary: 'List the catalog’s revisions.',
      reply: revisionListSchema,
      async handle() {
        const listed = (await revisions.history(REVISIONS_SHOWN)).map(
          ({ revision, publishedBy, publishedAt }) => ({
            revision,
            publishedBy,
            publishedAt: new Date(publishedAt).toISOString(),
          }),
        )
        return { body: { revisions: listed } }
      },
    }),
    route({
      method: 'GET',
      path: '/v1/catalog/revisions/:revision',
      summary: 'Read a revision’s files, to edit them or to publish them again.',
      params: z.object({ revision: revisionSchema }),
      reply: revisionFilesSchema,
      handle: async ({ params }) => ({ body: { files: (await revisions.filesOf(params.revision)).files } }),
    }),
  ]
}
