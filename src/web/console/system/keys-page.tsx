import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { ROLES, type Role } from '../../../protocol/roles.js'
import type { StaffKey } from '../../../protocol/staff.js'
import { words } from '../../format.js'
import { Panel } from '../../parts/panel.js'
import { path } from '../api.js'
import { ChangeDialog, Effect } from '../parts/change-dialog.js'
import { Dialog, DialogButton } from '../parts/dialog.js'
import { Choice, Field } from '../parts/field.js'
import { Heading, Lines, Loaded, Pill, Time } from '../parts/page.js'
import { Rows } from '../parts/rows.js'
import { useSession } from '../session.js'
import { useRead } from '../use-read.js'
import { localTime } from '../wording.js'

const POWERS: Readonly<Record<Role, string>> = {
  support: 'read, and change nothing',
  operator: 'read, and change battles, events, the catalog and players’ items',
  admin: 'do everything, which includes making keys and erasing players',
}

export function KeysPage(): VNode {
  const reading = useRead<{ keys: StaffKey[] }>('staff-keys')
  const status = ({ revokedAt, revokedBy }: StaffKey): VNode =>
    revokedAt === null ? (
      <Pill tone="good">In use</Pill>
    ) : (
      <Lines first={<Pill>Revoked</Pill>} second={`${localTime(revokedAt)}, by ${revokedBy}`} />
    )
  const revoke = ({ name, revokedAt }: StaffKey): VNode | false =>
    revokedAt === null && (
      <DialogButton label="Revoke" about={name} needs="admin" look="small">
        <RevokeDialog name={name} />
      </DialogButton>
    )
  return (
    <>
      <Heading title="Staff keys" lead="One for each person, so that the staff log says who did what.">
        <DialogButton label="Make a key" icon="key" needs="admin" look="primary">
          <CreateDialog />
        </DialogButton>
      </Heading>
      <Panel title="Newest first">
        <Loaded reading={reading}>
          {({ keys }) => (
            <Rows
              rows={keys.toReversed()}
              empty="No key has been made."
              columns={[
                ['Name', ({ name }) => name, 'text'],
                ['Role', ({ role }) => words(role)],
                ['Made', ({ createdAt }) => <Time at={createdAt} />],
                ['By', ({ createdBy }) => createdBy, 'text'],
                ['Status', status, 'text'],
                ['Revoke', revoke, 'action'],
              ]}
            />
          )}
        </Loaded>
      </Panel>
    </>
  )
}

function CreateDialog(): VNode {
  const { showDialog } = useSession()
  const [role, setRole] = useState<Role>('support')
  return (
    <ChangeDialog<StaffKey & { key: string }>
      title="Make a key"
      verb="Make the key"
      change={(reason, { name }) => ({
        method: 'POST',
        path: 'staff-keys',
        body: { name, role, reason },
        said: `Made a key for ${name}.`,
      })}
      onDone={({ name, key }) => showDialog(<NewKey name={name} secret={key} />)}
    >
      <div class="fields">
        <Field label="Name" name="name" required />
        <Choice
          label="Role"
          name="role"
          options={ROLES.map((one) => [one, words(one)])}
          onChoose={(chosen) => setRole(chosen as Role)}
        />
      </div>
      <Effect>
        <li>Whoever has the key may {POWERS[role]}.</li>
      </Effect>
    </ChangeDialog>
  )
}

function NewKey({ name, secret }: { name: string; secret: string }): VNode {
  const { showDialog } = useSession()
  return (
    <Dialog title={`The key for ${name}`}>
      <p>Copy it now. The server keeps only its hash, so it can’t be shown again.</p>
      <code class="secret">{secret}</code>
      <div class="buttons">
        <button type="button" class="button primary" onClick={() => showDialog(null)}>
          I have copied it
        </button>
      </div>
    </Dialog>
  )
}

function RevokeDialog({ name }: { name: string }): VNode {
  const { caller } = useSession()
  return (
    <ChangeDialog
      title={`Revoke ${name}`}
      verb="Revoke"
      isFinal
      change={() => ({ method: 'DELETE', path: path`staff-keys/${name}`, said: `Revoked ${name}.` })}
    >
      <Effect>
        <li>The key stops working on every node. What it did stays in the staff log.</li>
        {name === caller.name && (
          <li>
            <b>This is your own key,</b> so you will be signed out.
          </li>
        )}
      </Effect>
    </ChangeDialog>
  )
}
