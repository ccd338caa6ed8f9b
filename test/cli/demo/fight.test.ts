import { expect, onTestFinished, test } from 'vitest'
import { chooseRaidAction } from '../../../src/cli/bots/strategies.js'
import { fight } from '../../../src/cli/demo/fight.js'
import { API_KEY, flatRaid, startFleet, TOKEN_SECRET } from '../../support/fleet.js'

test('the bots finish a fight whose winner is paid nothing', async ({ signal }) => {
  const fleet = await startFleet()
  onTestFinished(() => fleet.stop())
  const outcome = await fight(
    { url: fleet.urlOf(0), apiKey: API_KEY, tokenSecret: TOKEN_SECRET, signal },
    { id: 'unpaid', request: flatRaid({ rewards: {} }), strategy: chooseRaidAction, onState() {} },
  )
  expect(outcome).toMatchObject({ reason: 'killed', winner: expect.stringMatching(/^bot-/) })
})
