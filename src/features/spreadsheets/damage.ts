import type { Fault } from './fault.js'
import type { Row } from './grid.js'

type Sign = readonly [pattern: RegExp, meaning: string]

export const RETYPE = 'Format the column as Text and type the value again'

/** Excel shortens a long run of digits so, and the rest of them are lost. */
const EXPONENT = /^[+-]?\d+([.,]\d+)?E[+-]\d+$/i
/** `#REF!`, `#NAME?` and `#N/A`, also as other languages and LibreOffice write them. */
const FAILED_FORMULA = /^(#[¡¿]?\p{Lu}[\p{Lu}\d/_]+[!?]|#(N\/[ABD]|NV|Н\/Д|GETTING_DATA)|Err:\d{3})$/u
const TOTAL =
  /^(((grand|sub)[ -]?)?totals?|sum|(gesamt|zwischen)?summe|gesamt|[合小総累集]?計|[合总小]计|[합총소]계)\s*[:：]?$/i

const IN_ANY_CELL: readonly Sign[] = [
  [FAILED_FORMULA, 'is a formula that failed in the spreadsheet'],
  [EXPONENT, `is an exponent, so Excel may have dropped digits. ${RETYPE}`],
  [/^#{3,}$/, 'is what a spreadsheet shows in a column that is too narrow'],
  [/\uFFFD/, 'has lost characters to a wrong encoding. Type it again'],
]

/** Any text is a valid ID, so nothing later would notice these. */
const IN_A_KEY: readonly Sign[] = [
  [/[\t\r\n]/, 'has a tab or a line break in it. Look for a stray quotation mark'],
  [
    /[\p{Cc}\u00AD\u200B\u200E\u200F\u202A-\u202E\u2060\uFEFF]/u,
    'has an invisible character in it. Type it again',
  ],
  [/^(null|NULL|undefined|NaN|N\/A|n\/a|\\N|[-–—ー〃]|同上)$/, 'stands in for a value. Write the value'],
  [/^\?{2,}$/, 'has lost its characters to a wrong encoding. Type it again'],
  [/^=".*"$/, 'is a formula. Write the value alone'],
  [
    /^(\d\d?-(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)|\d\d?月\d\d?日)$/,
    `is what Excel makes of a value that it takes for a date. ${RETYPE}`,
  ],
]

/** Why a cell's text is not what its author meant. A key is a cell that every row must have. */
export function damageIn(text: string, isKey: boolean): string | undefined {
  // Excel's Subtotal command labels its rows `ann Total` or `ann 集計`.
  if (isKey && (TOTAL.test(text) || /\s(Total|集計|合計)$/.test(text)))
    return 'looks like a row of totals. Delete the row'
  const matches = ([pattern]: Sign): boolean => pattern.test(text)
  const sign = IN_ANY_CELL.find(matches) ?? (isKey ? IN_A_KEY.find(matches) : undefined)
  return sign && `${JSON.stringify(text).slice(1, -1)} ${sign[1]}`
}

/** `1,000` typed without quotes, in a row that was short enough for its tail to land under a title. */
export function splitNumber(text: string, next: string, nextIsProse: boolean): string | undefined {
  if (!/^[1-9]\d{0,2}$/.test(text) || !(nextIsProse ? /^\d{3}(\.\d+)?$/ : /^000$/).test(next))
    return undefined
  return `${text},${next} may be one number that its comma has split. Remove the comma, or reword the next cell`
}

/** There is no list of items to check against, but `gem` beside `GEM` or `ｇｅｍ` is a slip. */
export function* misspeltItems(rows: readonly Row[]): Generator<Fault> {
  const spellings = new Map<string, string>()
  for (const { row, cells } of rows) {
    const item = cells.get('item')
    if (item === undefined) continue
    const key = item.normalize('NFKC').toLowerCase().replace(/\.$/, '')
    const first = spellings.get(key) ?? item
    spellings.set(key, first)
    if (first !== item)
      yield {
        row,
        column: 'item',
        message: `${JSON.stringify(item)} is spelt ${JSON.stringify(first)} above`,
      }
  }
}
