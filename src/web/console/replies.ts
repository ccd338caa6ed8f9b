// The API's own types, so that a change to a reply fails the console's type check. No code comes with them.
import type { z } from 'zod'
import type { Boss } from '../../features/catalog/bosses.js'
import type { revisionFilesSchema, revisionListSchema } from '../../features/catalog/schemas.js'
import type { giftRunListSchema } from '../../features/compensation/schemas.js'
import type { correctionListSchema, correctionReportSchema } from '../../features/corrections/schemas.js'
import type { eventViewSchema } from '../../features/events/describe.js'
import type { disqualificationSchema } from '../../features/events/disqualifications.js'
import type { faultsSchema, uploadSchema } from '../../features/spreadsheets/upload-schemas.js'
import type { ledgerPageSchema } from '../../ledger/entries.js'
import type { backlogSchema } from '../../ops/backlog/report.js'
import type { maintenanceReportSchema } from '../../ops/orders/maintenance.js'

export type { BattlePage as BattleList } from '../../battle/finding/page.js'
export type { BossChange, CatalogPreview } from '../../features/catalog/schemas.js'
export type { GiftPreview, GiftRun } from '../../features/compensation/schemas.js'
export type { CorrectionPreview, Effect as CorrectionEffect } from '../../features/corrections/schemas.js'
export type { Standing } from '../../features/events/league/table.js'
export type { Ranking } from '../../features/rankings/rankings.js'
export type { Erasure } from '../../ops/erasure/report-schema.js'
export type { Explanation } from '../../ops/explain/explain.js'
export type { Overview } from '../../ops/lookup/overview.js'
export type { EventList, Found } from '../../ops/lookup/search.js'

export type Backlog = z.infer<typeof backlogSchema>
export type Catalog = { revision: number; bosses: Boss[] }
export type CorrectionList = z.infer<typeof correctionListSchema>
export type CorrectionReport = z.infer<typeof correctionReportSchema>
export type Disqualification = z.infer<typeof disqualificationSchema>
export type EventView = z.infer<typeof eventViewSchema>
export type Faults = z.infer<typeof faultsSchema>
export type GiftRunList = z.infer<typeof giftRunListSchema>
export type LedgerPage = z.infer<typeof ledgerPageSchema>
export type MaintenanceReport = z.infer<typeof maintenanceReportSchema>
export type RevisionFiles = z.infer<typeof revisionFilesSchema>
export type RevisionList = z.infer<typeof revisionListSchema>
export type Upload = z.infer<typeof uploadSchema>
