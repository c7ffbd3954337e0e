// Builds a checkout whose command was run before its build. Standard output is left to the command's results.
import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'

const cwd = new URL('..', import.meta.url)

if (!existsSync(new URL('node_modules/tsx', cwd))) {
  console.error('met: This checkout is not installed yet. Run `npm ci` in it first.')
  process.exit(2)
}
console.error('met: Building this checkout first, which happens once and takes some seconds.')
const { status } = spawnSync(process.execPath, ['--import', 'tsx', 'scripts/build.ts'], {
  cwd,
  stdio: ['ignore', 2, 2],
})
if (status !== 0) process.exit(2)
