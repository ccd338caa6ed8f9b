// Fails if a file of the source imports from a layer above its own.
import { readdirSync, readFileSync } from 'node:fs'
import { posix } from 'node:path'

const PURE = ['protocol', 'rules', 'engine']
const SERVER = [...PURE, 'runtime', 'store', 'ledger', 'battle', 'features', 'ops', 'gateway', 'api']
const below = (layers, layer) => layers.slice(0, layers.indexOf(layer))

/** What each folder may import besides itself. `root` is the files directly in src/. */
const MAY_IMPORT = {
  ...Object.fromEntries(SERVER.map((layer) => [layer, below(SERVER, layer)])),
  testing: PURE,
  root: SERVER,
  client: ['protocol'],
  web: ['protocol', 'rules', 'client'],
  cli: [...SERVER, 'root', 'client'],
}

/** It takes the types of the API's replies from wherever they are declared. */
const REPLY_TYPES = 'web/console/replies.ts'

const layerOf = (path) => (path.includes('/') ? path.split('/')[0] : 'root')
const root = process.argv[2] ?? 'src'
const faults = []
for (const name of readdirSync(root, { recursive: true }).filter((file) => /\.tsx?$/.test(file))) {
  const file = name.replaceAll('\\', '/')
  const layer = layerOf(file)
  if (!MAY_IMPORT[layer]) faults.push(`${file} is in no known layer`)
  const source = readFileSync(`${root}/${file}`, 'utf8')
  const text = file === REPLY_TYPES ? source.replace(/^(import|export) type \{[^}]*\} from .*/gm, '') : source
  for (const [, specifier] of text.matchAll(/(?:from |import |import\()'(\.[^']*)'/g)) {
    const target = layerOf(posix.join(posix.dirname(file), specifier))
    if (target !== layer && !MAY_IMPORT[layer]?.includes(target))
      faults.push(`${file} may not import ${specifier}`)
  }
}
for (const fault of faults) console.error(fault)
process.exitCode = faults.length > 0 ? 1 : 0
