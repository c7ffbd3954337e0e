// The CPU time to add one example to a classifier of 100 classes and of 1,000, with 5 examples in each.
//   npm run bench:adding -- [--scores evidential,adaptive,characters,photos] [--width 384] [--against OTHER/dist/entries/index.js]
// --against times the other scores under another build too, such as an earlier release's.
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { parseArgs } from 'node:util'
import { METRICS } from '../lib/classifier/classifier.js'
import { formatTable } from '../lib/cli/terminal.js'
import { median, range } from '../lib/core/collections.js'
import { FEATURE_MEAN } from '../lib/core/model.js'
import { keyOf, normals, split } from '../lib/core/random.js'
import * as ours from '../lib/entries/index.js'
import { loadModel } from '../lib/entries/node.js'

const { values } = parseArgs({
  options: {
    scores: { type: 'string', default: 'evidential,adaptive,characters,photos' },
    width: { type: 'string', default: '384' },
    against: { type: 'string' },
  },
})

const itemOf = (n: number, at: number, width: number): Float64Array => {
  const centre = normals(split(keyOf(0), n), width)
  return normals(split(keyOf(1), n, at), width).map((z, k) => centre[k] + 0.7 * z)
}

const secondsToAdd = async (
  { addExamples, enrol, unwrap }: typeof ours,
  options: ours.EnrolOptions,
  classes: number,
  repeats: number,
): Promise<number> => {
  const width = options.model?.weights[FEATURE_MEAN].shape[0] ?? Number(values.width)
  const examples = range(classes).map((n) => [`${n}`, range(5).map((at) => itemOf(n, at, width))] as const)
  const classifier = unwrap(await enrol(examples, options))
  const seconds: number[] = []
  for (const n of range(repeats)) {
    const before = process.cpuUsage()
    unwrap(await addExamples(classifier, { [n]: [itemOf(n, 5, width)] }))
    const { user, system } = process.cpuUsage(before)
    seconds.push((user + system) / 1e6)
  }
  return median(seconds)
}

const theirs = values.against && ((await import(pathToFileURL(resolve(values.against)).href)) as typeof ours)
const rows: string[][] = []
for (const score of values.scores.split(',')) {
  const metric = METRICS.find((name) => name === score)
  const options = metric ? { metric } : { model: ours.unwrap(await loadModel(score)) }
  const [few, many] = [await secondsToAdd(ours, options, 100, 5), await secondsToAdd(ours, options, 1000, 5)]
  const other = theirs && metric !== 'evidential' ? await secondsToAdd(theirs, options, 1000, 1) : undefined
  rows.push([score, ...[few, many, many / few, other, other && other / many].map((figure) => figure?.toFixed(2) ?? '')])
}
console.log(formatTable(['score', 'seconds at 100', 'at 1,000', 'growth', 'the other at 1,000', 'speed-up'], rows))
