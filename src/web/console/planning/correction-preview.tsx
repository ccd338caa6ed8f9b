import type { VNode } from 'preact'
import { count } from '../../format.js'
import { Figure } from '../../parts/panel.js'
import { path, query } from '../api.js'
import { ChangeDialog, Effect } from '../parts/change-dialog.js'
import { DialogButton } from '../parts/dialog.js'
import { Download } from '../parts/download.js'
import { Callout, Loaded } from '../parts/page.js'
import { linkTo } from '../place.js'
import type { CorrectionPreview } from '../replies.js'
import { useRead } from '../use-read.js'
import { digits, plural } from '../wording.js'
import { BossChanges } from './boss-changes.js'
import { Differences } from './differences.js'

export function Preview({ wrong, right }: { wrong: string; right: string }): VNode {
  const address = path`catalog/revisions/${wrong}/correction-preview`
  const reading = useRead<CorrectionPreview>(address + query({ right }))
  return (
    <Loaded reading={reading}>
      {(preview) => (
        <>
          {preview.started && (
            <Callout>This correction has been started. This is what is left of it.</Callout>
          )}
          <dl class="figures">
            <Figure label="Ended battles">
              {count(preview.battles.previewed + preview.battles.notPreviewed)}
            </Figure>
            <Figure label="Still open">{count(preview.battles.open)}</Figure>
            <Figure label="Players">{count(preview.players)}</Figure>
          </dl>
          {preview.battles.notPreviewed > 0 && (
            <Callout>
              The figures leave out {plural(preview.battles.notPreviewed, 'battle')}. The export has them all.
            </Callout>
          )}
          <h3>From the wrong revision to the right</h3>
          <BossChanges changes={preview.changes} />
          <Differences {...preview} />
          <div class="buttons">
            <Download
              from={{ path: `${address}.csv${query({ right })}` }}
              name={`correction-${wrong}-preview.csv`}
              label="Export the preview"
            />
            {!preview.started && (
              <DialogButton label="Correct" look="primary">
                <CorrectDialog {...preview} />
              </DialogButton>
            )}
          </div>
        </>
      )}
    </Loaded>
  )
}

function CorrectDialog({ revision, right, number, totals, players, battles }: CorrectionPreview): VNode {
  return (
    <ChangeDialog
      title={`Correct revision ${revision} by revision ${right}`}
      verb="Correct"
      isFinal
      reasonHint="It goes into each player’s ledger, and into the staff log."
      change={(reason) => ({
        method: 'PUT',
        path: path`catalog/revisions/${revision}/corrections/${number}`,
        body: { right, reason },
        said: `Correcting revision ${revision}. It goes on if you leave this page.`,
      })}
      onDone={() => location.assign(linkTo('corrections', { id: `${revision}.${number}` }))}
    >
      <Effect>
        <li>It changes what {plural(players, 'player')} got.</li>
        {totals.map(({ item, pay, take, shortfall }) => (
          <li key={item}>
            It pays <b>{digits(pay)}</b> and takes <b>{digits(take)}</b> <bdi>{item}</bdi>
            {shortfall !== '0' && `, less ${digits(shortfall)} that has been spent`}.
          </li>
        ))}
        {battles.notPreviewed > 0 && <li>These sums leave out {plural(battles.notPreviewed, 'battle')}.</li>}
        {battles.open > 0 && <li>It corrects {plural(battles.open, 'open battle')} too, as each ends.</li>}
      </Effect>
    </ChangeDialog>
  )
}
