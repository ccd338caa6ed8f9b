import { z } from 'zod'
import { LasthitError } from './errors.js'
import { MAX_COST_ITEMS, MAX_ID_BYTES } from './limits.js'

/** A UTF-16 unit takes at most three bytes, so short text need not be encoded to know. */
function fitsIn(text: string, bytes: number): boolean {
  return text.length * 3 <= bytes || new TextEncoder().encode(text).length <= bytes
}

export const idSchema = z
  .string()
  .min(1)
  .refine(
    // A lone surrogate has no UTF-8 form, so two different IDs would be stored as one.
    (id) => id.isWellFormed() && fitsIn(id, MAX_ID_BYTES),
    `must be valid Unicode of at most ${MAX_ID_BYTES} bytes`,
  )

export const itemSchema = z.strictObject({ item: idSchema, amount: z.int().positive() })
export type Item = z.infer<typeof itemSchema>

export const costSchema = z.array(itemSchema).max(MAX_COST_ITEMS)

/** One line that names every fault and where it is. */
export function describeIssues(error: z.ZodError): string {
  const lines = error.issues.slice(0, 10).map(({ path, message }) => {
    return path.length > 0 ? `${path.map(String).join('.')}: ${message}` : message
  })
  return lines.join('; ')
}

export function parseOrThrow<T>(schema: z.ZodType<T>, value: unknown, code: string): T {
  const parsed = schema.safeParse(value)
  if (!parsed.success) throw new LasthitError(code, describeIssues(parsed.error))
  return parsed.data
}
