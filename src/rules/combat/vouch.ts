/**
 * Spares a built-in mode two checks, which its own tests make needless. A copy made with `...` may have other
 * hooks, so it does not get these fields, and a studio's damage formula may leave anything in the state.
 */
export function vouchFor<Mode extends object>({ damage }: { readonly damage?: unknown }, mode: Mode): Mode {
  return Object.defineProperties(mode, {
    keepsStatePlain: { value: damage === undefined },
    hasBoundedViews: { value: true },
  })
}
