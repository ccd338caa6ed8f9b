/** The IETF's draft writes the key as a quoted string, and most clients write it bare. */
export function unquoteKey(key: string): string {
  return /^"((?:[^"\\]|\\["\\])*)"$/.exec(key)?.[1]?.replace(/\\(.)/g, '$1') ?? key
}
