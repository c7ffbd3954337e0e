// npm runs this after an install and before packing, but also, with its output hidden, when `npx met` links a checkout.
// That is no reason to build: bin/met.js does so if it must, and says so.
import { spawnSync } from 'node:child_process'

if (process.env.npm_command !== 'exec') {
  process.exitCode =
    spawnSync(process.execPath, ['--import', 'tsx', 'scripts/build.ts'], { stdio: 'inherit' }).status ?? 1
}
