export interface CatalogTables {
  lasthit_catalog: { revision: number; body: string; published_at: number }
}

export const CATALOG_DDL: readonly string[] = [
  `lasthit_catalog (
    revision INT NOT NULL PRIMARY KEY,
    body LONGBLOB NOT NULL,
    published_at BIGINT NOT NULL
  )`,
]
