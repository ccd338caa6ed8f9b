// The built-in war as a studio's own: with a formula, its hooks run under a time limit and its state is checked.
import { standardDamage } from '../../dist/rules/combat/damage.js'
import { createGuildWar } from '../../dist/rules/index.js'

export default { rules: [createGuildWar({ name: 'own-war', version: 1, damage: standardDamage })] }
