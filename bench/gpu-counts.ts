// What a pass of `photos` asks of WebGPU, counted and not timed, so a software renderer serves as well as a GPU.
// `--build DIR` counts another build's `dist` as well.
import { spawnSync } from 'node:child_process'
import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { softwareGpuEnvironment } from '../spec/support/browser.js'

const { values } = parseArgs({ options: { build: { type: 'string', multiple: true, default: [] } } })
const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url))

const countsOf = (dist: string): object => {
  const env = { ...(softwareGpuEnvironment || process.env), MET_SOFTWARE_GPU: '1' }
  const { status, stdout } = spawnSync(process.execPath, ['--import', 'tsx', here('gpu/counts.ts'), resolve(dist)], {
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  if (status !== 0) throw new Error(`${dist} could not be counted`)
  return JSON.parse(String(stdout)) as object
}

console.log(Object.fromEntries([here('../dist'), ...values.build].map((dist) => [dist, countsOf(dist)])))
