/**
 * Spares a built-in mode the checks that its own tests make needless. A copy made with `...` may have other
 * hooks, so it does not get these fields. A studio's formula or schema may loop, and its formula may leave anything
 * in the state.
 */
export function vouchFor<Mode extends object>(
  { damage, stats }: { readonly damage?: unknown; readonly stats?: unknown },
  mode: Mode,
): Mode {
  return Object.defineProperties(mode, {
    keepsStatePlain: { value: damage === undefined },
    boundedHooks: { value: damage === undefined && stats === undefined ? 'all' : 'views' },
  })
}
