import { catalogRoutes } from '../features/catalog/routes.js'
import { compensationRoutes } from '../features/compensation/routes.js'
import { correctionRoutes } from '../features/corrections/routes.js'
import { eventRoutes } from '../features/events/routes.js'
import { guildRoutes } from '../features/guilds/routes.js'
import { uploadTurns } from '../features/spreadsheets/uploads.js'
import { staffRoutes } from '../ops/staff/routes.js'
import type { Route } from '../protocol/route.js'
import { battleRoutes } from './battle-routes.js'
import { erasureRoutes } from './erasure-routes.js'
import { lookupRoutes } from './lookup-routes.js'
import { operatorRoutes } from './operator-routes.js'
import { playerRoutes } from './player-routes.js'
import { postingRoutes } from './posting-routes.js'
import { withSchemaRoutes } from './schema-routes.js'
import type { Services } from './services.js'
import { supportRoutes } from './support-routes.js'

/** The whole API. `lasthit schema` lists it with no services, so only a handler may call on one. */
export function apiRoutes(services: Services): Route[] {
  const uploads = uploadTurns()
  return withSchemaRoutes([
    ...battleRoutes(services),
    ...catalogRoutes(services, uploads),
    ...correctionRoutes(services),
    ...compensationRoutes(services, uploads),
    ...playerRoutes(services),
    ...guildRoutes(services),
    ...postingRoutes(services),
    ...eventRoutes(services),
    ...lookupRoutes(services),
    ...operatorRoutes(services),
    ...supportRoutes(services),
    ...erasureRoutes(services),
    ...staffRoutes(services),
  ])
}
