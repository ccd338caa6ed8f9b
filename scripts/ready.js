// Makes a bare clone runnable, so it imports nothing that has to be installed.
import { execSync } from 'node:child_process'
import { statSync } from 'node:fs'

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0
const installed = changedAt('node_modules/.package-lock.json') >= changedAt('package-lock.json')

// Installing builds too, through the `prepare` script.
execSync(installed ? 'npm run --silent build' : 'npm ci --include=dev', { stdio: 'inherit' })
