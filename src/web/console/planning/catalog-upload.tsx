import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { Panel } from '../../parts/panel.js'
import type { Call } from '../api.js'
import { ChangeDialog, Effect } from '../parts/change-dialog.js'
import { DialogButton } from '../parts/dialog.js'
import { Callout, Loaded } from '../parts/page.js'
import type { CatalogPreview } from '../replies.js'
import { useRead } from '../use-read.js'
import { plural } from '../wording.js'
import { BossChanges } from './boss-changes.js'
import { FaultList, FaultRows } from './faults.js'
import { type Chosen, UploadForm } from './upload-form.js'

export function CatalogUpload(): VNode {
  const [call, setCall] = useState<Call | null>(null)
  const preview = useRead<CatalogPreview>(call)
  const choose = (chosen: Chosen | null): void =>
    setCall(
      chosen && {
        method: 'POST',
        path: 'catalog/preview',
        body: { files: chosen.files, encoding: chosen.fields.encoding },
      },
    )
  return (
    <Panel
      title="Publish a revision"
      aside="Choose all of it: bosses, and phases and rewards if it has them."
    >
      <UploadForm label="Files" multiple onChosen={choose} />
      {call && (
        <Loaded reading={preview}>
          {(preview) => <Preview preview={preview} upload={call.body} onPublished={() => setCall(null)} />}
        </Loaded>
      )}
    </Panel>
  )
}

interface PreviewProps {
  readonly preview: CatalogPreview
  readonly upload?: object
  onPublished(): void
}

function Preview(props: PreviewProps): VNode {
  const { faultCount, notes, from, changes } = props.preview
  if (faultCount > 0)
    return <FaultList {...props.preview} advice="Nothing can be published until all are mended." />
  if (changes.length === 0)
    return <Callout tone="good">No faults, and nothing differs from revision {from}.</Callout>
  return (
    <>
      <Callout tone="good">
        No faults. This is what would change{from > 0 && ` from revision ${from}`}.
      </Callout>
      <BossChanges changes={changes} />
      {notes.length > 0 && (
        <>
          <Callout>These are allowed, and may be oversights.</Callout>
          <FaultRows faults={notes} />
        </>
      )}
      <div class="buttons">
        <DialogButton label="Publish" look="primary">
          <PublishDialog {...props} />
        </DialogButton>
      </div>
    </>
  )
}

function PublishDialog({ preview: { from, digest, changes }, upload, onPublished }: PreviewProps): VNode {
  const kinds = changes.map(({ change }) => change)
  return (
    <ChangeDialog
      title={`Publish revision ${from + 1}`}
      verb="Publish"
      change={() => ({
        method: 'POST',
        path: 'catalog/revisions',
        body: { ...upload, from, digest },
        said: `Published revision ${from + 1}.`,
      })}
      onDone={onPublished}
    >
      <Effect>
        {[...new Set(kinds)].map((change) => (
          <li key={change}>
            <b>{plural(kinds.filter((kind) => kind === change).length, 'boss', 'bosses')}</b> will be {change}
            .
          </li>
        ))}
        <li>New battles use it at once, and pay its rewards. Battles that exist keep their own revision.</li>
      </Effect>
    </ChangeDialog>
  )
}
