import { pinata } from './pinata.js'

export default { rules: [pinata] }
