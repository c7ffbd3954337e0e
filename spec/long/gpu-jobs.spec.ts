// Dawn reads its driver from the environment that the process starts with, so the tests run in one of their own.
import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { softwareGpuEnvironment } from '../support/browser.js'

const tests = fileURLToPath(new URL('../gpu/jobs.ts', import.meta.url))
const env = softwareGpuEnvironment && { ...softwareGpuEnvironment, MET_SOFTWARE_GPU: '1' }
if (env)
  process.exitCode = spawnSync(process.execPath, ['--import', 'tsx', tests], { env, stdio: 'inherit' }).status ?? 1
else console.log('skipped: whole jobs on the software GPU (install Chromium or set CHROMIUM to run them)')
