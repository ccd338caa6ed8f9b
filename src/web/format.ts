const WHOLE = new Intl.NumberFormat('en', { maximumFractionDigits: 2 })
const SMALL = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 })
const SHORT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 })

export function count(value: number): string {
  return (Math.abs(value) < 1 ? SMALL : WHOLE).format(value)
}

/** For a number whose meaning is unknown. Four digits may be a year, so they get no comma. */
export function plainNumber(value: number): string {
  return Math.abs(value) < 10_000 ? count(value).replace(',', '') : count(value)
}

export function shortCount(value: number): string {
  return SHORT.format(value)
}

/** From 0 to 1. */
export function share(part: number, whole: number): number {
  return whole > 0 ? Math.min(1, Math.max(0, part / whole)) : 0
}

/** Rounded up, so that only what is dead shows 0%. */
export function percent(part: number, whole: number): string {
  return `${Math.ceil(Number((100 * share(part, whole)).toPrecision(12)))}%`
}

/** Such as 4:05 or 1:04:05. */
export function duration(ms: number): string {
  const seconds = Math.floor(Math.max(0, ms) / 1000)
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60]
  const two = (value: number): string => String(value).padStart(2, '0')
  return `${hours > 0 ? `${hours}:${two(minutes)}` : minutes}:${two(seconds % 60)}`
}

/** Rounded up, as a countdown is. */
export function remaining(ms: number): string {
  return duration(ms + 999)
}

/** Such as 4:05.120, since the last hits of a race are milliseconds apart. */
export function instant(ms: number): string {
  return `${duration(ms)}.${String(ms % 1000).padStart(3, '0')}`
}

/** `guild-war` and `maxHp` become `Guild war` and `Max HP`. */
export function words(name: string): string {
  const spaced = name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[-_]+/g, ' ')
    .toLowerCase()
  return (spaced.charAt(0).toUpperCase() + spaced.slice(1)).replace(/\b(hp|id)\b/gi, (word) =>
    word.toUpperCase(),
  )
}
