import { expect, test } from 'vitest'
import { z } from 'zod'
import { formsOf } from '../../src/web/play/schema-forms.js'

const formsFor = (schema) => formsOf(z.toJSONSchema(schema, { io: 'input' }))

test.for([
  ['a number', z.int(), ['007'], 7],
  ['any JSON', z.unknown(), ['[1]'], [1]],
  ['a word', z.enum(['left', 'right']), [], 'left'],
  ['text that looks like JSON', z.object({ say: z.string() }), ['1'], { say: '1' }],
  [
    'empty fields',
    z.object({ say: z.string(), to: z.string().optional(), n: z.int().default(1) }),
    [],
    { say: '' },
  ],
  [
    'a fixed type',
    z.object({ type: z.literal('go'), far: z.boolean() }),
    ['true'],
    { type: 'go', far: true },
  ],
  ['two schemas at once', z.object({ a: z.int() }).and(z.object({ b: z.int() })), ['1', '2'], { a: 1, b: 2 }],
])('a form makes %s', ([, schema, texts, value]) => {
  expect(formsFor(schema)[0].toValue(texts)).toEqual(value)
})

test('each type of action gets a form of its own', () => {
  const action = z.discriminatedUnion('type', [
    z.object({ type: z.enum(['a', 'b']) }),
    z.object({ type: z.literal('c') }),
  ])
  expect(formsFor(action).map(({ title }) => title)).toEqual(['a', 'b', 'c'])
})
