// What a user waits for: whole commands, timed side by side. Run it on an idle machine, after a build.
import { execFileSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Command, Option } from 'commander'
import sharp from 'sharp'
import { embed } from '../lib/vision/backbones/embed.js'
import { wasm } from '../lib/compute/wasm/index.js'
import { count } from '../lib/cli/arguments.js'
import { median, range } from '../lib/core/collections.js'
import { describeMachine, thisMachine } from '../lib/bench/machine.js'
import { secondsPerCall } from '../lib/bench/timing.js'
import { enableRelaxedSimd } from '../lib/node/relaxed-simd.js'
import { interleaved, ratioOf } from './measure.js'
import { COMPARISONS, waves } from './peers/workloads.js'

const MODELS = ['dinov2-small', 'siglip2-base'] as const

const { model, photographs, rounds, only } = new Command('npm run bench:photographs --')
  .addOption(new Option('--model <name>').choices(MODELS).default(MODELS[0]))
  .addOption(new Option('--only <part>', 'measure one part').choices(['start', 'threads', 'inbox']))
  .option('--photographs <n>', 'how many to embed', count, 200)
  .option('--rounds <n>', 'turns of each number of threads', count, 3)
  .parse()
  .opts<{ model: (typeof MODELS)[number]; photographs: number; rounds: number; only?: string }>()

const MAIN = fileURLToPath(new URL('../bin/met.js', import.meta.url))
const folder = mkdtempSync(join(tmpdir(), 'met-bench-'))
process.on('exit', () => rmSync(folder, { recursive: true }))
const at = (path: string): string => join(folder, path)

const REPORT_PEAK = `data:text/javascript,import { writeFileSync } from 'node:fs'
  ;process.on('exit', () => writeFileSync('peak', String(1024 * process.resourceUsage().maxRSS)))`

const env = { ...process.env, MET_FEATURE_CACHE: at('cache') }
const node = (...args: string[]): unknown => execFileSync(process.execPath, args, { cwd: folder, stdio: 'pipe', env })

const writePhotographs = async (name: string, total: number, hue = 0): Promise<void> => {
  const { data, ...raw } = waves(640, 480)
  for (const index of range(total)) {
    mkdirSync(at(`${name}/${index % 2}`), { recursive: true })
    await sharp(data, { raw })
      .modulate({ hue: hue + index, brightness: 1 - (hue + index) / 5000 })
      .toFile(at(`${name}/${index % 2}/${index}.jpg`))
  }
}

const summary = (slow: number[], fast: number[]): string => {
  const { ratio, range: ends } = ratioOf(slow, fast)
  const [spread, times] = [
    ends.map((end) => end.toFixed(2)),
    [slow, fast].map((all) => `${median(all).toPrecision(3)} s`),
  ]
  return `${ratio.toFixed(2)}× (${spread.join(' to ')}): ${times.join(' and ')}`
}

// As the command does.
enableRelaxedSimd()
console.log(describeMachine(thisMachine()))

await writePhotographs('few', 4)
await writePhotographs('many', photographs, 4)
node(MAIN, 'enrol', 'few', '--model', model, '--out', 'few.met')

const start = async (): Promise<void> => {
  const { encoder, images } = await COMPARISONS[`${model}-224`]()
  const [whole, pass] = await interleaved(
    [() => node(MAIN, 'classify', 'few.met', 'few/0/0.jpg', '--no-cache'), () => embed(wasm, encoder, images)],
    9,
  )
  console.log(`met classify of one photograph, over its forward pass: ${summary(whole, pass)}`)
}

const threads = async (): Promise<void> => {
  const peaks = [0, 0]
  const embedding = (threads: number) => (): void => {
    const flags = ['--model', model, '--no-cache', '--threads', String(threads)]
    node('--import', REPORT_PEAK, MAIN, 'embed', 'many', '--out', 'many.npz', ...flags)
    peaks[threads - 1] = Math.max(peaks[threads - 1], Number(readFileSync(at('peak'), 'utf8')))
  }
  const [one, two] = await interleaved([embedding(1), embedding(2)], rounds, false)
  console.log(`met embed of ${photographs} photographs, one thread over two: ${summary(one, two)}`)
  console.log(`Peak memory: ${peaks.map((bytes) => `${(bytes / 1e6).toFixed(0)} MB`).join(' and ')}`)
}

const inbox = async (): Promise<void> => {
  const sort = (): unknown => node(MAIN, 'classify', 'few.met', 'many', '--copy-to', 'sorted')
  const first = await secondsPerCall(sort)
  await writePhotographs('many/new', 5, 4 + photographs)
  const second = await secondsPerCall(sort)
  console.log(`Sorting ${photographs} photographs, over sorting again with 5 more: ${summary([first], [second])}`)
}

for (const part of [start, threads, inbox]) if ((only ?? part.name) === part.name) await part()
