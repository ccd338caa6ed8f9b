/**
 * Spares a built-in mode two checks, which its own tests make needless. A copy made with `...` may have other
 * hooks, so it does not get these fields.
 */
export function vouchFor<Mode extends object>(mode: Mode): Mode {
  return Object.defineProperties(mode, { keepsStatePlain: { value: true }, hasBoundedViews: { value: true } })
}
