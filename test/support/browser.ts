import { existsSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { delimiter, join } from 'node:path'
import { chromium } from 'playwright-core'
import { readSystem } from '../../src/cli/stack/system.js'
import { unpacked } from '../../src/cli/stack/unpack.js'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable']
const MAC_APPS = ['Chromium', 'Google Chrome'].map(
  (name) => `/Applications/${name}.app/Contents/MacOS/${name}`,
)
const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
]

const CHROMIUM = {
  title: 'Chromium',
  prefix: 'chromium-',
  packages: ['chromium', 'fonts-inter', 'fonts-ipaexfont-gothic'],
}

/** Headless Chromium: an installed one, or else Debian's, unpacked into the user's cache without root. */
export async function launchBrowser() {
  const { executablePath, env = {} } = await findBrowser()
  return chromium.launch({
    executablePath,
    env: { ...process.env, ...env },
    args: [...QUIET, '--font-render-hinting=none'],
  })
}

async function findBrowser(): Promise<{ executablePath: string; env?: object }> {
  const dirs = (process.env.PATH ?? '').split(delimiter)
  const installed = [
    ...dirs.flatMap((dir) => NAMES.map((name) => join(dir, name))),
    ...MAC_APPS,
    chromium.executablePath(),
  ].find(existsSync)
  if (installed) return { executablePath: installed }

  const system = readSystem()
  const advice =
    'The dashboard’s tests need Chromium. Install it:\n\n  npx playwright-core install --with-deps chromium\n'
  // Ubuntu's package holds no browser, only a script that installs a snap.
  if (system.family[0] !== 'debian') throw new Error(advice)
  const { root, env } = await unpacked(CHROMIUM, system, { say: console.log }).catch((cause) => {
    throw new Error(advice, { cause })
  })
  const fonts = join(root, 'fonts.conf')
  await writeFile(fonts, fontConfig(root))
  const pulseAudio = env.LD_LIBRARY_PATH.split(':').map((dir) => join(dir, 'pulseaudio'))
  return {
    executablePath: join(root, 'usr/lib/chromium/chromium'),
    env: { LD_LIBRARY_PATH: [env.LD_LIBRARY_PATH, ...pulseAudio].join(':'), FONTCONFIG_FILE: fonts },
  }
}

function fontConfig(root) {
  return `<fontconfig>
    <dir prefix="relative">usr/share/fonts</dir>
    <cachedir>${root}/font-cache</cachedir>
  </fontconfig>`
}
