declare module '../../store/mysql/tables.js' {
  /** Only the first shard's table is used. */
  interface Tables {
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
}

export {}
