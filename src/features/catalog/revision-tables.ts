/** Only the first shard's table is used. */
export interface CatalogTables {
  lasthit_catalog: {
    revision: number
    /** Of `files`. */
    digest: string
    /** JSON: the files that were published, for whoever edits them next. */
    files: string
    /** JSON: what they came to, which is all that a node reads. */
    bosses: string
    published_by: string
    published_at: number
  }
}

export const CATALOG_DDL: readonly string[] = [
  `lasthit_catalog (
    revision INT NOT NULL PRIMARY KEY,
    digest VARBINARY(16) NOT NULL,
    files LONGBLOB NOT NULL,
    bosses LONGBLOB NOT NULL,
    published_by VARBINARY(128) NOT NULL,
    published_at BIGINT NOT NULL
  )`,
]
