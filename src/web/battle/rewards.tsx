import type { VNode } from 'preact'
import type { Outcome, ShownReward } from '../../client/index.js'
import { count } from '../format.js'
import { Icon } from '../parts/icon.js'
import { Panel } from '../parts/panel.js'
import type { NameOf } from './scene.js'

const IN_VIEW = 10

const PAYMENTS = {
  pending: { word: 'Pending', icon: 'clock' },
  paid: { word: 'Paid', icon: 'check' },
  'partly-reversed': { word: 'Partly reversed', icon: 'undo' },
  reversed: { word: 'Reversed', icon: 'undo' },
} as const

function paymentOf({ items, paid }: ShownReward): keyof typeof PAYMENTS {
  const reversed = items.filter((item) => item.reversed).length
  if (reversed > 0) return reversed === items.length ? 'reversed' : 'partly-reversed'
  return paid ? 'paid' : 'pending'
}

interface RewardsProps {
  readonly outcome: Outcome
  readonly rewards: readonly ShownReward[]
  readonly nameOf: NameOf
  readonly followed: string | null
}

export function Rewards({ outcome, rewards, nameOf, followed }: RewardsProps): VNode {
  const weight = ({ player }: ShownReward): number =>
    player === outcome.winner ? 2 : Number(player === followed)
  const rows = rewards
    .toSorted((a, b) => weight(b) - weight(a))
    .map((reward) => <Reward key={reward.player} reward={reward} name={nameOf(reward.player)} />)
  const payments = rewards.map(paymentOf)
  const paid = payments.filter((payment) => payment === 'paid').length
  const reversed = payments.filter((payment) => payment.endsWith('reversed')).length
  const tally = `${count(paid)} of ${count(rows.length)} paid${reversed > 0 ? `, ${count(reversed)} reversed` : ''}`
  return (
    <Panel title="Rewards" aside={rows.length > 0 && tally}>
      {rows.length === 0 && <p class="nothing">This ending pays no rewards.</p>}
      <ul class="rewards">{rows.slice(0, IN_VIEW)}</ul>
      {rows.length > IN_VIEW && (
        <details>
          <summary>{count(rows.length - IN_VIEW)} more</summary>
          <ul class="rewards">{rows.slice(IN_VIEW)}</ul>
        </details>
      )}
    </Panel>
  )
}

function Reward({ reward, name }: { reward: ShownReward; name: string }): VNode {
  const payment = paymentOf(reward)
  const { word, icon } = PAYMENTS[payment]
  return (
    <li>
      <bdi class="name">{name}</bdi>
      <span class="items">
        {reward.items.map(({ item, amount, reversed }, index) => {
          const Tag = reversed ? 's' : 'span'
          return (
            <Tag key={index} class="item">
              <b>{count(amount)}</b> <bdi>{item}</bdi>
            </Tag>
          )
        })}
      </span>
      <span class={`payment ${payment}`}>
        <Icon name={icon} />
        {word}
      </span>
    </li>
  )
}
