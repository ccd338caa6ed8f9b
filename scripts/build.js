import { execSync } from 'node:child_process'
import { chmodSync, cpSync, existsSync, readdirSync, rmSync } from 'node:fs'

if (!existsSync('node_modules/typescript')) {
  console.error('The build tools are not installed. Run `npm ci --include=dev` first.')
  process.exit(1)
}

rmSync('dist', { recursive: true, force: true })
execSync('npx tsc', { stdio: 'inherit' })
for (const site of ['src/web', 'src/web/console'])
  execSync(`npx vite build ${site} --logLevel warn`, { stdio: 'inherit' })
for (const file of readdirSync('src', { recursive: true }))
  if (file.endsWith('.lua')) cpSync(`src/${file}`, `dist/${file}`)
chmodSync('dist/cli/main.js', 0o755)
