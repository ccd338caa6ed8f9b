import { execSync } from 'node:child_process'
import { chmodSync, cpSync, readdirSync, rmSync } from 'node:fs'

rmSync('dist', { recursive: true, force: true })
execSync('npx tsc', { stdio: 'inherit' })
execSync('npx vite build src/web --logLevel warn', { stdio: 'inherit' })
for (const file of readdirSync('src', { recursive: true }))
  if (file.endsWith('.lua')) cpSync(`src/${file}`, `dist/${file}`)
chmodSync('dist/cli/main.js', 0o755)
