import type { VNode } from 'preact'
import { count } from '../../format.js'
import { Callout } from '../parts/page.js'
import { Rows } from '../parts/rows.js'
import type { Faults } from '../replies.js'
import { plural } from '../wording.js'

export function FaultRows({ faults }: Pick<Faults, 'faults'>): VNode {
  return (
    <Rows
      rows={faults}
      empty="None."
      columns={[
        ['File', ({ file }) => file, 'text'],
        ['Row', ({ row }) => row],
        ['Column', ({ column }) => column, 'text'],
        ['What is wrong', ({ message }) => message, 'text'],
      ]}
    />
  )
}

export function FaultList({ faults, faultCount, advice }: Faults & { advice: string }): VNode {
  return (
    <>
      <Callout tone="bad">
        <b>{plural(faultCount, 'fault')}.</b> {advice}{' '}
        {faultCount > faults.length && `The first ${count(faults.length)} are listed.`}
      </Callout>
      <FaultRows faults={faults} />
    </>
  )
}
