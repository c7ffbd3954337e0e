// Enrols 1,000 classes of 768-wide features and classifies 1,000 queries, half of them strangers.
//   npm run bench:classifier -- [--classes 1000] [--width 768] [--shots 5] [--queries 1000] [--preset authors] [--json]
// With --preset the classifier has a head of random weights, and each query costs a whole set transform.
import { parseArgs } from 'node:util'
import { secondsPerCall } from '../lib/bench/timing.js'
import { median, range } from '../lib/core/collections.js'
import { NO_MODEL, type PresetName } from '../lib/core/model.js'
import { keyOf, normals, split } from '../lib/core/random.js'
import { classifyMany, enrol, unwrap } from '../lib/entries/index.js'
import { describeMachine, thisMachine } from '../lib/bench/machine.js'
import { initTransform } from '../lib/met/transform-weights.js'

const { values } = parseArgs({
  options: {
    classes: { type: 'string', default: '1000' },
    width: { type: 'string', default: '768' },
    shots: { type: 'string', default: '5' },
    queries: { type: 'string', default: '1000' },
    repeats: { type: 'string', default: '3' },
    preset: { type: 'string' },
    json: { type: 'boolean' },
  },
})
const [classes, width, shots, count, repeats] = (['classes', 'width', 'shots', 'queries', 'repeats'] as const).map(
  (name) => Number(values[name]),
)
const key = keyOf(0)
const SPREAD = 0.5

/** Items scattered about class n's centre. */
const itemsOf = (n: number, items: number, purpose: string): Float32Array[] => {
  const centre = normals(split(key, n), width)
  return range(items).map(
    (at) => new Float32Array(normals(split(key, n, purpose, at), width).map((z, k) => centre[k] + SPREAD * z)),
  )
}

const examples = range(classes).map((n) => [`${n}`, itemsOf(n, shots, 'example')] as const)
const truth = range(count).map((at) => (at % 2 === 0 ? at % classes : classes + at))
const queries = truth.flatMap((n, at) => itemsOf(n, 1, `query ${at}`))
const preset = values.preset as PresetName | undefined
const model = preset ? { weights: initTransform(key, preset, width), settings: {}, preset } : NO_MODEL

const timed = async <A>(work: () => Promise<A>): Promise<{ result: A; seconds: { cold: number; warm?: number } }> => {
  const begun = performance.now()
  const result = await work()
  const cold = (performance.now() - begun) / 1000
  const later: number[] = []
  while (later.length < repeats) later.push(await secondsPerCall(work))
  return { result, seconds: { cold, ...(repeats > 0 && { warm: median(later) }) } }
}

const enrolled = await timed(async () => unwrap(await enrol(examples, { model })))
const classified = await timed(async () => unwrap(await classifyMany(enrolled.result, queries)))
const right = classified.result.filter(
  ({ label }, at) => label === (truth[at] < classes ? `${truth[at]}` : null),
).length
const backend = enrolled.result.runtime.backend.name
const peakMegabytes = Math.round((process.resourceUsage().maxRSS * 1024) / 1e6)

if (values.json) {
  const sizes = { classes, width, shots, queries: count, preset }
  const seconds = { enrol: enrolled.seconds, classify: classified.seconds }
  console.log(JSON.stringify({ ...sizes, backend, seconds, right, peakMegabytes, machine: thisMachine() }, null, 2))
} else {
  const show = ({ cold, warm }: typeof enrolled.seconds): string =>
    `${cold.toFixed(2)} s cold${warm === undefined ? '' : `, ${warm.toFixed(2)} s warm`}`
  console.log(`${describeMachine(thisMachine())}; ${backend}, one thread; ${preset ? `${preset} head` : 'no head'}
enrol ${classes} classes × ${shots} examples × ${width} wide: ${show(enrolled.seconds)}
classify ${count} queries: ${show(classified.seconds)}; ${right} answered rightly
peak memory of the whole process: ${peakMegabytes} MB`)
}
