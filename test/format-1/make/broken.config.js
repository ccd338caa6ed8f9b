import { brokenPinata } from '../pinata.js'

export default {
  rules: [brokenPinata],
  onGrant({ player }) {
    if (player === 'owed') throw new Error('the present box is full')
  },
}
