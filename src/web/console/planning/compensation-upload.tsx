import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { count } from '../../format.js'
import { Panel } from '../../parts/panel.js'
import { type Call, path } from '../api.js'
import { ChangeDialog, Effect } from '../parts/change-dialog.js'
import { DialogButton } from '../parts/dialog.js'
import { Field } from '../parts/field.js'
import { Callout, Loaded } from '../parts/page.js'
import { Rows } from '../parts/rows.js'
import type { GiftPreview } from '../replies.js'
import { useRead } from '../use-read.js'
import { digits, plural } from '../wording.js'
import { FaultList } from './faults.js'
import { type Chosen, UploadForm } from './upload-form.js'

type Checked = Call & { readonly batch: string }

function previewCall({ files: [file], fields: { batch = '', encoding, ledgerReason } }: Chosen): Checked {
  const body = { file, encoding, ledgerReason }
  return { batch, method: 'POST', path: path`compensations/${batch}/preview`, body }
}

export function CompensationUpload(): VNode {
  const [call, setCall] = useState<Checked | null>(null)
  const preview = useRead<GiftPreview>(call)
  return (
    <Panel title="Pay a file" aside="Its columns are player, item and amount, and reason if you wish.">
      <UploadForm label="File" onChosen={(chosen) => setCall(chosen && previewCall(chosen))}>
        <Field label="Name of the batch" name="batch" placeholder="outage-0115" pattern=".*\S.*" required />
        <Field label="Words for the ledger" name="ledgerReason" placeholder="The batch’s name" />
      </UploadForm>
      {call && (
        <Loaded reading={preview}>
          {(preview) => <Preview preview={preview} call={call} onStarted={() => setCall(null)} />}
        </Loaded>
      )}
    </Panel>
  )
}

interface PreviewProps {
  readonly preview: GiftPreview
  readonly call: Checked
  onStarted(): void
}

function Preview(props: PreviewProps): VNode {
  const { faultCount, players, rows, paidBefore, toPay, strangers, ignoredColumns } = props.preview
  if (faultCount > 0) return <FaultList {...props.preview} advice="Nobody is paid until all are mended." />
  return (
    <>
      <Callout tone="good">
        No faults in {plural(rows, 'row')} for {plural(players, 'player')}.{' '}
        {paidBefore > 0 && `This batch has paid ${count(paidBefore)} of the rows, and won’t pay them again.`}
      </Callout>
      {strangers.count > 0 && (
        <Callout>
          Check the spelling of {plural(strangers.count, 'player')} with no ledger yet:{' '}
          <bdi>{strangers.sample.join(', ')}</bdi>
          {strangers.count > strangers.sample.length && ' and others'}
        </Callout>
      )}
      {ignoredColumns.length > 0 && (
        <Callout>
          These columns are ignored: <bdi>{ignoredColumns.join(', ')}</bdi>
        </Callout>
      )}
      <Rows
        rows={toPay}
        empty="Nothing is left to pay."
        columns={[
          ['Item', ({ item }) => item, 'text'],
          ['To pay', ({ amount }) => digits(amount), 'number'],
          ['Players', ({ players }) => count(players), 'number'],
        ]}
      />
      <div class="buttons">
        {toPay.length > 0 && (
          <DialogButton label="Pay" look="primary">
            <PayDialog {...props} />
          </DialogButton>
        )}
      </div>
    </>
  )
}

function PayDialog({ preview: { toPay, digest }, call: { batch, body }, onStarted }: PreviewProps): VNode {
  return (
    <ChangeDialog
      title={`Pay ${batch}`}
      verb="Pay"
      isFinal
      change={() => ({
        method: 'POST',
        path: path`compensations/${batch}/runs`,
        body: { ...body, digest },
        said: `Paying ${batch}. It goes on if you leave this page.`,
      })}
      onDone={onStarted}
    >
      <Effect>
        {toPay.map(({ item, amount, players }) => (
          <li key={item}>
            <b>
              {digits(amount)} <bdi>{item}</bdi>
            </b>{' '}
            in all, to {plural(players, 'player')}.
          </li>
        ))}
      </Effect>
    </ChangeDialog>
  )
}
