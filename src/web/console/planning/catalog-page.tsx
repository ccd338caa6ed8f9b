import type { VNode } from 'preact'
import { count, words } from '../../format.js'
import { Panel } from '../../parts/panel.js'
import { path } from '../api.js'
import { Download } from '../parts/download.js'
import { Heading, Loaded, Pill, Time } from '../parts/page.js'
import { Rows } from '../parts/rows.js'
import { linkTo } from '../place.js'
import type { Catalog, RevisionFiles, RevisionList } from '../replies.js'
import { useMay } from '../session.js'
import { useRead } from '../use-read.js'
import { CatalogUpload } from './catalog-upload.js'

export function CatalogPage(): VNode {
  const catalog = useRead<Catalog>('catalog')
  const revisions = useRead<RevisionList>('catalog/revisions')
  const current = catalog.data?.revision ?? 0
  const files = useRead<RevisionFiles>(current > 0 ? path`catalog/revisions/${current}` : null).data?.files
  const mayChange = useMay('operator')
  const correct = ({ revision }: { revision: number }): VNode =>
    revision === current ? (
      <Pill tone="good">In use</Pill>
    ) : (
      <a class="button small" href={linkTo('corrections', { wrong: revision, right: current })}>
        Correct its rewards
      </a>
    )
  return (
    <>
      <Heading title="Catalog" lead="The bosses that battles are created from." />
      {mayChange && <CatalogUpload />}
      <Panel
        title="Bosses"
        aside={files?.map(({ name, text }) => (
          <Download key={name} name={name} label={name} from={{ text }} />
        ))}
      >
        <Loaded reading={catalog}>
          {({ bosses }) => (
            <Rows
              rows={bosses}
              empty="No catalog has been published."
              columns={[
                ['ID', ({ id }) => id, 'text'],
                ['Name', ({ config: { name } }) => typeof name === 'string' && name, 'text'],
                ['Rules', ({ rules }) => words(rules), 'text'],
                ['HP', ({ config: { hp } }) => typeof hp === 'number' && count(hp), 'number'],
              ]}
            />
          )}
        </Loaded>
      </Panel>
      <Panel title="Revisions">
        <Loaded reading={revisions}>
          {({ revisions }) => (
            <Rows
              rows={revisions}
              empty="None yet."
              columns={[
                ['Revision', ({ revision }) => revision],
                ['Published', ({ publishedAt }) => <Time at={publishedAt} />],
                ['By', ({ publishedBy }) => publishedBy, 'text'],
                mayChange && ['Correction', correct, 'action'],
              ]}
            />
          )}
        </Loaded>
      </Panel>
    </>
  )
}
