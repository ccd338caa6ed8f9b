import { execSync } from 'node:child_process'
import { chmodSync, cpSync, rmSync } from 'node:fs'

rmSync('dist', { recursive: true, force: true })
execSync('npx tsc', { stdio: 'inherit' })
execSync('npx vite build src/dashboard --logLevel warn', { stdio: 'inherit' })
cpSync('src/redis/scripts', 'dist/redis/scripts', { recursive: true })
chmodSync('dist/cli/main.js', 0o755)
