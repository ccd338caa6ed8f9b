import { Fragment, type VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { hasRole } from '../../protocol/roles.js'
import type { Actor } from '../../protocol/staff.js'
import { Icon } from '../parts/icon.js'
import type { Api } from './api.js'
import { UnconfirmedDialog } from './parts/change-dialog.js'
import { linkTo, type Place } from './place.js'
import { type Session, SessionContext } from './session.js'
import { MaintenanceBanner } from './system/maintenance-page.js'
import { readUnconfirmed } from './use-change.js'
import { VIEWS } from './views.js'
import { TIME_ZONE } from './wording.js'

const SAID_MS = 6000

interface FrameProps {
  readonly api: Api
  readonly caller: Actor
  readonly place: Place
  onSignOut(): void
}

/** All that surrounds a page: the menu, the dialog, and word of the last change. */
export function Frame({ api, caller, place, onSignOut }: FrameProps): VNode {
  const [dialog, showDialog] = useState<VNode | null>(() => readUnconfirmed(caller) && <UnconfirmedDialog />)
  const [{ changes, said }, setLast] = useState<{ changes: number; said?: string }>({ changes: 0 })
  const noteChange = (said?: string): void => setLast(({ changes }) => ({ changes: changes + 1, said }))
  useEffect(() => {
    const timer = setTimeout(() => setLast({ changes }), SAID_MS)
    return () => clearTimeout(timer)
  }, [changes])

  const session: Session = { api, caller, changes, showDialog, noteChange }
  const views = VIEWS.filter(({ role }) => hasRole(caller.role, role))
  const shown = views.find(({ view }) => view === place.view) ?? VIEWS[0]
  return (
    <SessionContext.Provider value={session}>
      <div class="frame">
        <header class="menu">
          <a class="brand" href={linkTo('players')}>
            <img src="icon.svg" alt="" />
            Lasthit <span class="tag">Console</span>
          </a>
          <nav aria-label="Pages">
            {views.map(({ view, label, icon }) => (
              <a key={view} href={linkTo(view)} aria-current={view === shown.view ? 'page' : undefined}>
                <Icon name={icon} />
                {label}
              </a>
            ))}
          </nav>
          <div class="caller">
            <p>
              <bdi class="name">{caller.name}</bdi>
              <span class="label">{caller.role}</span>
            </p>
            <button type="button" class="button small" onClick={onSignOut}>
              Sign out
            </button>
            <p class="dim zone wide-only">Times are in {TIME_ZONE}</p>
          </div>
        </header>
        <main tabIndex={-1}>
          {shown.view !== 'maintenance' && <MaintenanceBanner />}
          <Fragment key={JSON.stringify([shown.view, place.id])}>{shown.page(place)}</Fragment>
        </main>
      </div>
      {dialog}
      <div role="status">
        {said && !dialog && (
          <p class="banner done">
            <Icon name="check" />
            <bdi>{said}</bdi>
          </p>
        )}
      </div>
    </SessionContext.Provider>
  )
}
