// What a service feels: the longest that an edit holds the event loop, and a query with its neighbours among 50,000
// examples. The features are 384 wide.
//   npm run bench:service -- [--metric evidential] [--build OTHER/dist/entries/index.js]
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { parseArgs } from 'node:util'
import { median, range } from '../lib/core/collections.js'
import { keyOf, normals, split } from '../lib/core/random.js'
import type * as Library from '../lib/entries/index.js'

const { values } = parseArgs({ options: { metric: { type: 'string' }, build: { type: 'string' } } })
const entry = values.build === undefined ? '../lib/entries/index.js' : pathToFileURL(resolve(values.build)).href
const { addExamples, classify, enrol, unwrap }: typeof Library = await import(entry)

const [WIDTH, NOISES] = [384, 1009]
const noises = range(NOISES).map((at) => normals(split(keyOf(1), at), WIDTH))

const itemsOf = (n: number, count: number): Float32Array[] => {
  const centre = new Float32Array(normals(split(keyOf(0), n), WIDTH))
  return range(count, n * count).map((at) => centre.map((x, k) => x + 0.7 * noises[at % NOISES][k]))
}

const enrolled = async (classes: number, shots: number): Promise<Library.Classifier> => {
  const examples = range(classes).map((n) => [`${n}`, itemsOf(n, shots)] as const)
  return unwrap(await enrol(examples, { metric: values.metric as Library.Metric | undefined }))
}

/** Starts a watch. The clock counts other processes, and CPU time the collector's threads, so it reads the lesser. */
const watch = (): (() => number) => {
  const [clock, cpu] = [performance.now(), process.cpuUsage()]
  return () => {
    const { user, system } = process.cpuUsage(cpu)
    return Math.min(performance.now() - clock, (user + system) / 1000)
  }
}

const longestHold = async (work: () => Promise<unknown>): Promise<number> => {
  let [longest, elapsed] = [0, watch()]
  let turning = setImmediate(function turn() {
    longest = Math.max(longest, elapsed())
    elapsed = watch()
    turning = setImmediate(turn)
  })
  await work()
  clearImmediate(turning)
  return Math.max(longest, elapsed())
}

const [holds, queries, edited]: [number[], number[], Library.Classifier] = [[], [], await enrolled(150, 20)]
for (const n of range(3)) holds.push(await longestHold(() => addExamples(edited, { [n]: itemsOf(n, 1) })))
console.log(`an edit of 150 classes of 20 holds the event loop for at most ${median(holds).toFixed(0)} ms`)

const large = await enrolled(500, 100)
for (const [query] of range(7).map((n) => itemsOf(n, 1))) {
  const elapsed = watch()
  unwrap(await classify(large, query, { neighbours: 5 }))
  queries.push(elapsed())
}
console.log(`a query with 5 neighbours among 50,000 examples takes ${median(queries).toFixed(0)} ms`)
