import { existsSync, readFileSync } from 'node:fs'
import { parseEnv } from 'node:util'

export interface System {
  /** The system's name, then those it derives from: `['ubuntu', 'debian']`. */
  readonly family: readonly string[]
  readonly version: string
}

const OS_RELEASE = '/etc/os-release'

const INSTALL_COMMANDS: Readonly<Record<string, string>> = {
  darwin: 'brew install redis mariadb',
  debian: 'sudo apt-get install redis-server mariadb-server',
  fedora: 'sudo dnf install valkey mariadb-server',
  arch: 'sudo pacman -S valkey mariadb',
  alpine: 'sudo apk add redis mariadb',
  suse: 'sudo zypper install redis mariadb',
}

export function readSystem(): System {
  if (!existsSync(OS_RELEASE)) return { family: [process.platform], version: '' }
  const {
    ID = 'linux',
    ID_LIKE = '',
    VERSION_ID = '',
  } = parseEnv(readFileSync(OS_RELEASE, 'utf8')) as NodeJS.Dict<string>
  return { family: [ID, ...ID_LIKE.split(' ').filter(Boolean)], version: VERSION_ID }
}

export function installCommand({ family }: System): string {
  return (
    family.map((name) => INSTALL_COMMANDS[name]).find(Boolean) ??
    'conda install -c conda-forge redis-server mysql-server'
  )
}
