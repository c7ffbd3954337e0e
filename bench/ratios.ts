// The ratios that docs/performance.md reports, apart from the peers'. Run it on an idle machine, after a build.
import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { Argument, Command } from 'commander'
import { positiveNumber } from '../lib/cli/arguments.js'
import { printJson } from '../lib/cli/terminal.js'
import { describeMachine, thisMachine } from '../lib/bench/machine.js'
import type { Comparison, Jobs, LoadName } from './ratios/jobs.js'
import type { Input } from './ratios/tasks.js'
import type { WorkloadName } from './workloads.js'

const JOBS = fileURLToPath(new URL('ratios/jobs.ts', import.meta.url))

const job = <Name extends keyof Jobs>(
  name: Name,
  ...parameters: Parameters<Jobs[Name]>
): Awaited<ReturnType<Jobs[Name]>> =>
  JSON.parse(
    execFileSync(process.execPath, ['--expose-gc', '--import', 'tsx', JOBS, JSON.stringify([name, ...parameters])], {
      encoding: 'utf8',
    }),
  )

/** A sentence for people, beside the figures for programs. */
interface Finding {
  readonly summary: string
}

/** A benchmark is given the function that scales its counts. */
type Ratio = (scaled: (count: number) => number) => Finding

const time = (seconds: number): string => `${seconds.toPrecision(3)} s`
const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(0)} MB`

const compared = (comparison: Comparison, work: string, slow: string, fast: string): Finding => {
  const { ratio, range, seconds } = comparison
  const spread = range.map((end) => end.toFixed(2)).join(' to ')
  const times = `${time(seconds[0])} ${slow}, ${time(seconds[1])} ${fast}`
  return { ...comparison, summary: `${ratio.toFixed(2)}× (${spread}). ${work}: ${times}` }
}

const threads =
  (workload: WorkloadName, images: number, input: Input): Ratio =>
  (scaled) =>
    compared(job('threads', workload, scaled(images), input), `${scaled(images)} ${input}`, 'on one thread', 'on two')

const tenfold =
  (name: LoadName, base: number): Ratio =>
  (scaled) => {
    const runs = [1, 10]
      .map((times) => times * scaled(base))
      .map((count) => ({ count, ...job('load', name, count, scaled(base)) }))
    const ratio = runs[1].seconds / runs[0].seconds
    const parts = runs.map(
      ({ count, seconds, peak, results }) =>
        `${count} ${name}: ${time(seconds)}, peak ${megabytes(peak)} (results ${megabytes(results)})`,
    )
    return { ratio, runs, summary: `${ratio.toFixed(2)}×. ${parts.join('; ')}` }
  }

const RATIOS: Readonly<Record<string, Ratio>> = {
  'threads-conv4': threads('conv4-32', 60_000, 'decoded pictures'),
  'threads-resnet12': threads('resnet12-84', 400, 'decoded pictures'),
  'threads-short': threads('resnet12-84', 80, 'PNG files'),
  'threads-files': threads('conv4-32', 10_000, 'PNG files'),
  scoring: (scaled) =>
    compared(job('scoring', scaled(1000)), `${scaled(1000)} episodes at d = 640`, 'literally', 'as shipped'),
  images: tenfold('images', 640),
  queries: tenfold('queries', 4000),
  episodes: tenfold('episodes', 100),
  'training-step': (scaled) =>
    compared(job('trainingStep', scaled(64)), `Conv-4 on ${scaled(64)} images`, 'with gradients', 'forward only'),
  'training-memory': (scaled) => {
    const run = job('trainingMemory', scaled(155))
    const work = `ResNet-12 on ${scaled(155)} images of 84 × 84, forward and backward`
    return { ...run, summary: `peak ${megabytes(run.peak)}. ${work}: ${time(run.seconds)}` }
  },
}

const command = new Command('npm run bench:ratios --')
  .addArgument(new Argument('[names...]', 'what to measure; all, if none is named').choices(Object.keys(RATIOS)))
  .option('--scale <factor>', 'multiply every count by this, for a quick look', positiveNumber, 1)
  .option('--json', 'print JSON instead of text')
  .parse()
const { scale, json } = command.opts<{ scale: number; json?: true }>()

if (!json) console.log(describeMachine(thisMachine()))
const results = (command.args.length > 0 ? command.args : Object.keys(RATIOS)).map((name) => {
  const finding = RATIOS[name]((count) => Math.ceil(count * scale))
  if (!json) console.log(`${name.padEnd(17)} ${finding.summary}`)
  return { name, ...finding }
})
if (json) printJson({ machine: thisMachine(), scale, results })
