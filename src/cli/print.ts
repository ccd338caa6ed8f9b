/**
 * Prints lines that hold users' text. Characters that could move the cursor, start a line or turn the text
 * round are shown as JSON escapes, so JSON stays JSON.
 */
export function printLines(lines: readonly string[], write: (line: string) => void = console.log): void {
  const escapeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`
  for (const line of lines)
    write(line.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (found) => found.split('').map(escapeUnit).join('')))
}

export function printJson(value: unknown): void {
  printLines(JSON.stringify(value, null, 2).split('\n'))
}
