import { sql } from 'kysely'
import { LasthitError } from '../../protocol/errors.js'
import { isDuplicate } from '../../store/mysql/errors.js'
import type { Shard } from '../../store/mysql/shard.js'
import type { Shards } from '../../store/mysql/shards.js'
import { NOW_MS } from '../../store/mysql/tables.js'
import type { Boss } from './bosses.js'
import type { Catalog } from './check.js'
import type { CatalogFile } from './folder.js'

/** What the demo publishes is nobody's work, so anyone may publish over it. */
export const DEMO_AUTHOR = 'lasthit dev --demo'

export interface Revision {
  readonly revision: number
  readonly digest: string
  readonly publishedBy: string
  readonly publishedAt: number
}

/** What an edit started from. The digest tells one fleet's revision 3 from another's. */
export interface Base {
  readonly revision: number
  readonly digest?: string
}

export interface Published {
  /** 0 before the first. */
  readonly revision: number
  readonly digest: string
  readonly bosses: readonly Boss[]
}

export function describeRevision({ revision, publishedBy, publishedAt }: Revision): string {
  return `revision ${revision}, published by ${publishedBy} at ${new Date(publishedAt).toISOString()}`
}

export function mayFollow(base: Base | undefined, latest: Revision | undefined): boolean {
  if (!latest || latest.publishedBy === DEMO_AUTHOR) return true
  return base?.revision === latest.revision && (base.digest ?? latest.digest) === latest.digest
}

/** The catalog's history. It is on the first shard, which stays the first however many are added. */
export class Revisions {
  readonly #shard: Shard
  #parsed: Published = { revision: 0, digest: '', bosses: [] }

  constructor(shards: Shards) {
    this.#shard = shards.all[0] as Shard
  }

  /** Asks MySQL every time, so no node is ever behind. The bosses travel only when they have changed. */
  async current(): Promise<Published> {
    const known = this.#parsed
    const row = await this.#shard.read((db) =>
      db
        .selectFrom('lasthit_catalog')
        .select(['revision', 'digest'])
        .select(
          sql<string | null>`IF(revision = ${known.revision} AND digest = ${known.digest}, NULL, bosses)`.as(
            'bosses',
          ),
        )
        .orderBy('revision', 'desc')
        .limit(1)
        .executeTakeFirst(),
    )
    if (!row) return { revision: 0, digest: '', bosses: [] }
    if (row.bosses === null) return known
    this.#parsed = { ...row, bosses: JSON.parse(row.bosses) }
    return this.#parsed
  }

  /** Newest first. */
  history(limit: number): Promise<Revision[]> {
    return this.#shard.read((db) =>
      db
        .selectFrom('lasthit_catalog')
        .select(['revision', 'digest', 'published_by as publishedBy', 'published_at as publishedAt'])
        .orderBy('revision', 'desc')
        .limit(limit)
        .execute(),
    )
  }

  async filesOf(revision: number): Promise<{ files: CatalogFile[]; digest: string }> {
    const { text, digest } = await this.#read(revision, 'files')
    return { files: JSON.parse(text), digest }
  }

  async bossesOf(revision: number): Promise<Boss[]> {
    return JSON.parse((await this.#read(revision, 'bosses')).text)
  }

  async #read(revision: number, column: 'files' | 'bosses'): Promise<{ text: string; digest: string }> {
    const row = await this.#shard.read((db) =>
      db
        .selectFrom('lasthit_catalog')
        .select([`${column} as text`, 'digest'])
        .where('revision', '=', revision)
        .executeTakeFirst(),
    )
    if (!row) throw new LasthitError('revision_not_found', `There is no revision ${revision}.`)
    return row
  }

  /** The same files again store nothing, so a publish whose answer was lost can be repeated. */
  async publish(
    catalog: Catalog,
    base: Base | undefined,
    author: string,
  ): Promise<{ revision: number; stored: boolean }> {
    const [latest] = await this.history(1)
    const takesOver = latest?.publishedBy === DEMO_AUTHOR && author !== DEMO_AUTHOR
    if (latest?.digest === catalog.digest && !takesOver) return { revision: latest.revision, stored: false }
    if (latest && !mayFollow(base, latest)) throw conflict(base, latest)
    const revision = (latest?.revision ?? 0) + 1
    const { digest, files, bosses } = catalog
    const row = { revision, digest, files: JSON.stringify(files), bosses: JSON.stringify(bosses) }
    try {
      await this.#shard.use((db) =>
        db
          .insertInto('lasthit_catalog')
          .values({ ...row, published_by: author, published_at: NOW_MS })
          .execute(),
      )
    } catch (error) {
      // Of two who publish at once, the primary key lets one through. The other is judged against that.
      if (isDuplicate(error)) return this.publish(catalog, base, author)
      throw error
    }
    return { revision, stored: true }
  }
}

function conflict(base: Base | undefined, latest: Revision): LasthitError {
  const start = !base
    ? 'do not say which revision they started from'
    : `started from ${base.revision === latest.revision ? "another catalog's " : ''}revision ${base.revision}`
  return new LasthitError(
    'catalog_conflict',
    `Nothing was published. The catalog is at ${describeRevision(latest)}, and these files ${start}. ` +
      `Pull it into another folder and make your changes there, or replace it with --from ${latest.revision}.`,
  )
}
