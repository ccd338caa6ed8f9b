import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import ts from 'typescript'
import { expect, it } from 'vitest'
import config from '../../examples/first-rules/lasthit.config.js'
import { battleRequestSchema, draftBattle } from '../../src/engine/definition.js'
import { builtInRules } from '../../src/rules/built-in.js'

const ROOT = join(import.meta.dirname, '../..')
const EXAMPLE = join(ROOT, 'examples/first-rules')

/** A page's code blocks, each with the file's name if the line above it gives one. */
function blocksOf(page) {
  const text = readFileSync(join(ROOT, 'docs', page), 'utf8')
  return [...text.matchAll(/(?:^`([^`\n]+)`:\n\n)?^```(\w*)\n(.*?)^```$/gms)].map(
    ([, file, language, code]) => ({ file, language, code }),
  )
}

it("shows the example's files as they are, and no other code", () => {
  const blocks = blocksOf('guides/rules.md').filter(
    ({ file, language }) => file || !['sh', 'json'].includes(language),
  )
  expect(blocks.map(({ file }) => file)).toEqual([
    'tsconfig.json',
    'pinata.ts',
    'pinata.test.ts',
    'lasthit.config.js',
    'level-raid.ts',
  ])
  for (const { file, code } of blocks) expect(code).toBe(readFileSync(join(EXAMPLE, file), 'utf8'))
})

it("type-checks the example, tests included, under the page's compiler options", () => {
  const { compilerOptions } = JSON.parse(readFileSync(join(EXAMPLE, 'tsconfig.json'), 'utf8'))
  const { options } = ts.convertCompilerOptionsFromJson(
    {
      ...compilerOptions,
      noEmit: true,
      types: ['node'],
      paths: { 'lasthit/*': [join(ROOT, 'src/*/index.ts')] },
    },
    EXAMPLE,
  )
  const files = ['pinata.ts', 'pinata.test.ts', 'level-raid.ts', 'level-raid.test.ts'].map((file) =>
    join(EXAMPLE, file),
  )
  const program = ts.createProgram(files, options)
  const faults = files.flatMap((file) => ts.getPreEmitDiagnostics(program, program.getSourceFile(file)))
  expect(
    faults.map(
      ({ file, messageText }) => `${file?.fileName}: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`,
    ),
  ).toEqual([])
})

it('shows only requests that create a battle', () => {
  const requests = ['guides/rules.md', 'reference/modes.md']
    .flatMap(blocksOf)
    .filter(({ file, language }) => language === 'json' && !file)
    .map(({ code }) => battleRequestSchema.parse(JSON.parse(code)))
  const modes = [...config.rules, ...builtInRules]
  const drafts = requests.map((request) =>
    draftBattle(
      'b',
      request,
      modes.find(({ name }) => name === request.rules),
    ),
  )
  expect(drafts.map((draft) => draft.rules)).toEqual(['pinata', 'raid', 'guild-war'])
})
