// Runs every `*.spec.ts` whose path contains one of the arguments (all, if there are none), each in its own process.
// The slowest start first, so that no core idles at the end. `--time` writes down how long each took, for that order.
import { spawn } from 'node:child_process'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { join, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs, stripVTControlCharacters } from 'node:util'

const folder = fileURLToPath(new URL('.', import.meta.url))
const { values, positionals: wanted } = parseArgs({ options: { time: { type: 'boolean' } }, allowPositionals: true })
const TIMES = join(folder, 'seconds.json')
const times = JSON.parse(readFileSync(TIMES, 'utf8'))
// A file that has not been timed may be slow.
const expectedTime = (file) => times[file] ?? Number.MAX_VALUE

const files = readdirSync(folder, { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('.spec.ts'))
  .map((file) => file.replaceAll(sep, '/'))
  .sort()
const chosen = files.filter((file) => wanted.length === 0 || wanted.some((part) => file.includes(part)))
const tooLong = chosen.filter((file) => file.startsWith('long/') && process.env.MET_LONG !== '1')
for (const file of tooLong) console.log(`skipped: ${file} (set MET_LONG=1 to run it)`)
const queue = chosen.filter((file) => !tooLong.includes(file)).sort((a, b) => expectedTime(b) - expectedTime(a))
const tally = { passed: 0, failed: 0, skipped: tooLong.length }
const env = { ...process.env, MET_FEATURE_CACHE: 'off' }

const run = (file) =>
  new Promise((resolve) => {
    const child = spawn(process.execPath, ['--import', 'tsx/esm', join(folder, file)], { env })
    let output = ''
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text))
    child.on('close', (code) => resolve({ code, output: stripVTControlCharacters(output) }))
  })

const work = async () => {
  for (let file = queue.shift(); file !== undefined; file = queue.shift()) {
    const begun = performance.now()
    const { code, output } = await run(file)
    const count = (label) => Number(output.match(new RegExp(`^\\s*${label}:\\s+(\\d+)$`, 'm'))?.[1] ?? 0)
    const skips = output.match(/^skipped: .*$/gm) ?? []
    const passed = count('Passed')
    // A file that crashes, or that runs nothing, is a failure too.
    const failed = Math.max(count('Total') - passed, code !== 0 || passed + skips.length === 0 ? 1 : 0)
    tally.passed += passed
    tally.failed += failed
    tally.skipped += skips.length
    const seconds = (performance.now() - begun) / 1000
    times[file] = Math.round(seconds)
    console.log(`${failed > 0 ? 'FAIL' : 'ok  '} ${file} (${passed} in ${seconds.toFixed(1)} s)`)
    for (const line of failed > 0 ? [output] : (output.match(/(skipped|measured): .*$/gm) ?? []))
      console.log(`     ${line}`)
  }
}

// One more than the cores, since specs of pages and downloads spend much of their time waiting.
await Promise.all(Array.from({ length: Math.min(availableParallelism() + 1, 4) }, work))
if (values.time) writeFileSync(TIMES, `${JSON.stringify(times, files, 2)}\n`)
console.log(`${tally.passed} passed, ${tally.failed} failed${tally.skipped > 0 ? `, ${tally.skipped} skipped` : ''}`)
process.exitCode = tally.failed > 0 || tally.passed + tally.skipped === 0 ? 1 : 0
