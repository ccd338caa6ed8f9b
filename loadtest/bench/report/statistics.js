const sorted = (values) => values.toSorted((a, b) => a - b)

export function median(values) {
  const middle = sorted(values).slice((values.length - 1) >> 1, (values.length >> 1) + 1)
  return (middle[0] + middle.at(-1)) / 2
}

export function percentile(values, rank) {
  return sorted(values)[Math.ceil((values.length * rank) / 100) - 1]
}

export function formatNumber(value) {
  return value.toLocaleString(
    'en-US',
    value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  )
}

/** The median, with the least and the most where they differ. */
export function formatSpread(values) {
  if (values.length === 0) return ''
  const [least, middle, most] = [Math.min(...values), median(values), Math.max(...values)].map(formatNumber)
  return least === most ? middle : `${middle} (${least} to ${most})`
}
