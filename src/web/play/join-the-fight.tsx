import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { JoinTerms } from '../../protocol/dev.js'
import { Panel } from '../parts/panel.js'
import { askDev, CAN_JOIN } from './dev-api.js'
import { Fight } from './fight.js'
import { type Claims, JoinForm } from './join-form.js'

interface JoinProps {
  readonly battle: string
  readonly view: unknown
  readonly over: boolean
}

/** Under `lasthit dev`, lets whoever watches a battle play in it. */
export function JoinTheFight({ battle, view, over }: JoinProps): VNode | null {
  const [terms, setTerms] = useState<JoinTerms | null>(null)
  const [claims, setClaims] = useState<Claims | null>(null)
  const [problem, setProblem] = useState('')
  useEffect(() => {
    if (CAN_JOIN) askDev<JoinTerms>('terms', { battle }).then(setTerms, ({ message }) => setProblem(message))
  }, [battle])
  if (terms && claims) {
    const leave = (why = ''): void => {
      setClaims(null)
      setProblem(why)
    }
    return <Fight {...{ terms, claims }} onLeave={leave} />
  }
  if (over || !(terms || problem)) return null
  return (
    <Panel title="Join the fight">
      {terms && <JoinForm {...{ battle, terms, view }} onJoin={setClaims} onProblem={setProblem} />}
      {problem && (
        <p class="problem" role="alert">
          {problem}
        </p>
      )}
    </Panel>
  )
}
