import { CellError } from './fault.js'

export type DecimalMark = '.' | ','

const FORMULA_START = /^'*[=+\-@\t\r]/

/** Reads `1000`, `1,000`, `1 000`, `１０００` and `1000.00`, or `1.000` and `0,5` where the comma is the decimal mark. */
export function readNumber(text: string, decimalMark: DecimalMark): number {
  const plain = text.normalize('NFKC').trim().replace('−', '-')
  const grouped = (group: string, mark: string): RegExpExecArray | null =>
    new RegExp(`^([+-]?)(\\d+|[1-9]\\d{0,2}(?:[ '’_${group}]\\d{3})+)(?:[${mark}](\\d+))?$`).exec(plain)
  const groupMark = decimalMark === '.' ? ',' : '.'
  const match = grouped(groupMark, decimalMark) ?? grouped(decimalMark, groupMark)
  if (!match) throw new CellError(`${JSON.stringify(text)} is not a number`)
  // Read the wrong way, this would be off by a factor of a thousand.
  if (new RegExp(`^[+-]?[1-9]\\d{0,2}[${decimalMark}]\\d\\d0$`).test(plain)) {
    const whole = plain.replace(decimalMark, '')
    const small = Number(plain.replace(',', '.'))
    throw new CellError(`${text} could mean ${whole} or ${small}. Write one of those`)
  }
  const [, sign, digits = '', fraction = ''] = match
  const value = Number(`${sign}${digits.replace(/\D/g, '')}.${fraction}`)
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    throw new CellError(`${text} is too large. The most is ${Number.MAX_SAFE_INTEGER}`)
  }
  if (Number.isInteger(value) && /[1-9]/.test(fraction)) throw new CellError(`${text} has too many digits`)
  return value
}

export function readInteger(text: string, decimalMark: DecimalMark): number {
  const value = readNumber(text, decimalMark)
  if (!Number.isInteger(value)) throw new CellError(`${text} is not a whole number`)
  return value
}

/** An apostrophe keeps a spreadsheet from running text as a formula. `unguard` takes it off again. */
export function guard(text: string): string {
  return FORMULA_START.test(text) ? `'${text}` : text
}

export function unguard(text: string): string {
  return text.startsWith("'") && FORMULA_START.test(text) ? text.slice(1) : text
}
