// For whoever has a GPU: checks it against wasm, times it beside the WebGPU peers, and prints a table to share.
import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { Command, Option } from 'commander'
import { describeMachine, thisMachine } from '../lib/bench/machine.js'
import { printJson } from '../lib/cli/terminal.js'
import { softwareGpuEnvironment } from '../spec/support/browser.js'
import type { Row } from './gpu/contest.js'
import { WORKLOADS } from './gpu/workloads.js'

const options = new Command('npm run bench:gpu --')
  .addOption(new Option('--workload <names...>', 'run only these').choices(Object.keys(WORKLOADS)))
  .option('--software', 'try the script itself, at tiny sizes, on a software renderer', false)
  .option('--json', 'print JSON instead of a table')
  .parse()
  .opts<{ workload?: string[]; software: boolean; json?: true }>()

/** In a process of its own, so that a crash costs only its rows. They come on a pipe that no driver prints to. */
const rowsOf = (workload: string): Row[] => {
  const env = { ...((options.software && softwareGpuEnvironment) || process.env), MET_FEATURE_CACHE: 'off' }
  const contest = [fileURLToPath(new URL('gpu/contest.ts', import.meta.url)), workload, String(options.software)]
  const { output, status, signal } = spawnSync(process.execPath, ['--import', 'tsx', ...contest], {
    env: { ...env, MET_SOFTWARE_GPU: options.software ? '1' : '' },
    stdio: ['ignore', 'ignore', 'inherit', 'pipe'],
  })
  const problem = `the process ended with ${signal ?? `status ${status}`}`
  return output[3]?.length ? (JSON.parse(String(output[3])) as Row[]) : [{ library: 'met gpu', problem }]
}

const line = (...cells: unknown[]): void => void (options.json || console.log(`| ${cells.join(' | ')} |`))

if (!options.json) {
  console.log(
    `${describeMachine(thisMachine())}${options.software ? '. On a software renderer, times mean nothing' : ''}\n`,
  )
}
line('Workload', 'Library', 'Rows a second', 'Over wasm', 'Differs from wasm by')
line(...Array<string>(5).fill('---'))
const results = (options.workload ?? Object.keys(WORKLOADS)).flatMap((workload) =>
  rowsOf(workload).map((row) => {
    const { library, perSecond, speedUp, difference, problem } = row
    line(workload, library, perSecond?.toFixed(1), speedUp?.toFixed(2), problem ?? difference?.toExponential(1))
    return { workload, ...row }
  }),
)
if (options.json) printJson({ machine: thisMachine(), software: options.software, results })
process.exitCode = results.some(({ library, problem }) => library.startsWith('met') && problem) ? 1 : 0
