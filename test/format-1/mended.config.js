import { mendedPinata } from './pinata.js'

export default { rules: [mendedPinata] }
