import type { VNode } from 'preact'
import type { Role } from '../../protocol/roles.js'
import type { IconName } from '../parts/icon.js'
import { BattlePage } from './battles/battle-page.js'
import { BattlesPage } from './battles/battles-page.js'
import { EventPage } from './events/event-page.js'
import { EventsPage } from './events/events-page.js'
import type { Place, View } from './place.js'
import { CatalogPage } from './planning/catalog-page.js'
import { CompensationPage } from './planning/compensation-page.js'
import { CorrectionPage } from './planning/correction-page.js'
import { CorrectionsPage } from './planning/corrections-page.js'
import { PlayerPage } from './players/player-page.js'
import { PlayersPage } from './players/players-page.js'
import { HealthPage } from './system/health-page.js'
import { KeysPage } from './system/keys-page.js'
import { LogPage } from './system/log-page.js'
import { MaintenancePage } from './system/maintenance-page.js'

interface MenuEntry {
  readonly view: View
  readonly label: string
  readonly icon: IconName
  /** The least that has any use for the page. */
  readonly role: Role
  page(place: Place): VNode
}

export const VIEWS: readonly [MenuEntry, ...MenuEntry[]] = [
  {
    view: 'players',
    label: 'Players',
    icon: 'people',
    role: 'support',
    page: (place) => (place.id ? <PlayerPage id={place.id} place={place} /> : <PlayersPage place={place} />),
  },
  {
    view: 'battles',
    label: 'Battles',
    icon: 'swords',
    role: 'support',
    page: (place) => (place.id ? <BattlePage id={place.id} /> : <BattlesPage place={place} />),
  },
  {
    view: 'events',
    label: 'Events',
    icon: 'flag',
    role: 'support',
    page: (place) => (place.id ? <EventPage id={place.id} /> : <EventsPage place={place} />),
  },
  { view: 'catalog', label: 'Catalog', icon: 'table', role: 'support', page: () => <CatalogPage /> },
  {
    view: 'compensation',
    label: 'Compensation',
    icon: 'gift',
    role: 'support',
    page: (place) => <CompensationPage place={place} />,
  },
  {
    view: 'corrections',
    label: 'Corrections',
    icon: 'undo',
    role: 'support',
    page: (place) => (place.id ? <CorrectionPage id={place.id} /> : <CorrectionsPage place={place} />),
  },
  {
    view: 'maintenance',
    label: 'Maintenance',
    icon: 'clock',
    role: 'support',
    page: () => <MaintenancePage />,
  },
  { view: 'health', label: 'Health', icon: 'pulse', role: 'support', page: () => <HealthPage /> },
  {
    view: 'log',
    label: 'Staff log',
    icon: 'list',
    role: 'support',
    page: (place) => <LogPage place={place} />,
  },
  { view: 'keys', label: 'Staff keys', icon: 'key', role: 'admin', page: () => <KeysPage /> },
]
