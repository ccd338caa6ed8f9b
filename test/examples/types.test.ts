import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import ts from 'typescript'
import { expect, it } from 'vitest'

const EXAMPLES = join(import.meta.dirname, '../../examples')
const files = ['clan-boss', 'coop-raid', 'present-box']
  .flatMap((name) => readdirSync(join(EXAMPLES, name)).map((file) => join(EXAMPLES, name, file)))
  .filter((file) => file.endsWith('.ts'))
  .concat(join(EXAMPLES, 'scratch-server.ts'))

it('type-checks the examples and their tests against the built package', () => {
  const { compilerOptions } = JSON.parse(readFileSync(join(EXAMPLES, 'clan-boss/tsconfig.json'), 'utf8'))
  const { options } = ts.convertCompilerOptionsFromJson({ ...compilerOptions, noEmit: true }, EXAMPLES)
  const program = ts.createProgram(files, options)
  const faults = files.flatMap((file) => ts.getPreEmitDiagnostics(program, program.getSourceFile(file)))
  expect(
    faults.map(
      ({ file, messageText }) => `${file?.fileName}: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`,
    ),
  ).toEqual([])
})

it("has the examples reach Lasthit through the package's entry points alone", () => {
  const imports = files.flatMap((file) => ts.preProcessFile(readFileSync(file, 'utf8')).importedFiles)
  const outside = imports
    .map(({ fileName }) => fileName)
    .filter((name) => !/^(node:|\.\/|\.\.\/scratch-server)/.test(name))
  expect([...new Set(outside)].sort()).toEqual([
    'lasthit',
    'lasthit/client',
    'lasthit/rules',
    'lasthit/testing',
    'mysql2/promise',
    'vitest',
  ])
})
