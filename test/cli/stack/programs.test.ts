import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { appendFile, mkdir, readdir, readFile, symlink, writeFile } from 'node:fs/promises'
import { delimiter, join } from 'node:path'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { findProgram } from '../../../src/cli/stack/programs.js'
import { installCommand, readSystem } from '../../../src/cli/stack/system.js'
import { unpackedPrograms } from '../../../src/cli/stack/unpack.js'
import { testFolder } from './support.js'

afterEach(() => void vi.unstubAllEnvs())

test.each([
  ['redis', 'redis-server', 'valkey-server'],
  ['mysql', 'mariadbd', 'mysqld'],
] as const)('takes the first %s server on PATH that can run', async (store, usual, other) => {
  const dir = await testFolder()
  await writeFile(join(dir, usual), 'not executable')
  await symlink(process.execPath, join(dir, other))
  vi.stubEnv('PATH', `${dir}${delimiter}${process.env.PATH}`)
  expect(await findProgram(store, {})).toEqual({ path: join(dir, other) })
})

test.each([
  [['darwin'], 'brew install'],
  [['rocky', 'rhel', 'fedora'], 'sudo dnf install'],
  [['unheard-of'], 'conda install'],
])('names the install command for %j', (family, command) => {
  expect(installCommand({ family, version: '' })).toContain(command)
})

describe.runIf(readSystem().family.includes('debian'))('unpacking with apt', () => {
  /** A repository on disk with tiny packages of the right names, so that the real apt needs no network. */
  async function useRepository(names: string[]) {
    const dir = await testFolder()
    for (const name of names) {
      await mkdir(join(dir, name, 'DEBIAN'), { recursive: true, mode: 0o755 })
      await mkdir(join(dir, name, 'usr/bin'), { recursive: true })
      await mkdir(join(dir, name, 'usr/lib/any-linux-gnu'), { recursive: true })
      await writeFile(join(dir, name, 'usr/bin', name === 'redis-tools' ? 'redis-check-rdb' : name), name)
      const depends = name === 'redis-tools' ? 'Depends: liblacking\n' : ''
      const control = `Package: ${name}\nVersion: 1\nArchitecture: all\nMaintainer: none\n${depends}Description: test\n`
      await writeFile(join(dir, name, 'DEBIAN/control'), control)
      execFileSync('dpkg-deb', ['--build', name], { cwd: dir })
      const bytes = await readFile(join(dir, `${name}.deb`))
      const hash = createHash('sha256').update(bytes).digest('hex')
      await appendFile(
        join(dir, 'Packages'),
        `${control}Filename: ./${name}.deb\nSize: ${bytes.length}\nSHA256: ${hash}\n\n`,
      )
    }
    await writeFile(join(dir, 'sources.list'), `deb [trusted=yes] copy:${dir} ./\n`)
    await writeFile(join(dir, 'status'), '')
    const hook = `APT::Update::Post-Invoke { "touch ${dir}/hook-ran"; };`
    await writeFile(join(dir, 'apt.conf'), `Dir::Etc "${dir}"; Dir::State::status "${dir}/status"; ${hook}`)
    vi.stubEnv('APT_CONFIG', join(dir, 'apt.conf'))
    vi.stubEnv('XDG_CACHE_HOME', join(dir, 'my cache'))
    return { dir, cache: join(dir, 'my cache/lasthit') }
  }
  const system = { family: ['debian'], version: '12' }

  test('several starts at once unpack one copy, with missing libraries and without running hooks', async () => {
    const { dir, cache } = await useRepository(['redis-tools', 'mariadb-server-core', 'liblacking'])
    const root = join(cache, `debian-12-${process.arch}`)
    await mkdir(join(`${root}.partial`, 'root/usr/bin/redis-server'), { recursive: true })

    const found = await Promise.all([1, 2, 3].map(() => unpackedPrograms(system, {})))
    for (const { redis } of found) {
      expect(await readFile(redis.path, 'utf8')).toBe('redis-tools')
      expect(redis.env).toEqual({ LD_LIBRARY_PATH: join(root, 'usr/lib/any-linux-gnu') })
    }
    expect(await readdir(join(root, 'usr/bin'))).toContain('liblacking')
    expect((await readFile(`${root}.log`, 'utf8')).match(/Download complete/g)).toHaveLength(1)
    expect(existsSync(join(dir, 'hook-ran'))).toBe(false)
  })

  test("a failure gives apt's reason and leaves no half-made cache", async () => {
    const { cache } = await useRepository(['liblacking'])
    await expect(unpackedPrograms(system, {})).rejects.toThrow(/apt-get failed.*redis-tools/s)
    expect((await readdir(cache)).filter((name) => !/\.(lock|log)$/.test(name))).toEqual([])
  })
})
