// Our WebAssembly backend against tfjs and ONNX Runtime: one thread, the same weights and inputs, taking turns.
import { Command, Option } from 'commander'
import { wasm } from '../lib/compute/wasm/index.js'
import { count } from '../lib/cli/arguments.js'
import { formatTable, printJson, warn } from '../lib/cli/terminal.js'
import { median } from '../lib/core/collections.js'
import { attemptAsync } from '../lib/core/failure.js'
import { describeMachine, thisMachine } from '../lib/bench/machine.js'
import { readPicture } from '../lib/node/pictures/picture.js'
import { checkAgreement, cosineOf, interleaved, ratioOf } from './measure.js'
import { onnxRuntimeNode, onnxRuntimeWeb, ours } from './peers/contenders.js'
import { onnxModel } from './peers/onnx-model.js'
import { tensorFlow } from './peers/tensorflow.js'
import { COMPARISONS } from './peers/workloads.js'

const options = new Command('npm run bench:peers --')
  .addOption(new Option('--workload <names...>', 'run only these').choices(Object.keys(COMPARISONS)))
  .option('--rounds <n>', 'turns that each library takes', count, 9)
  .option('--picture <file>', 'what a transformer is shown, in place of a drawn pattern')
  .option('--json', 'print JSON instead of a table')
  .parse()
  .opts<{ workload?: string[]; rounds: number; picture?: string; json?: true }>()

/** As shares of the largest feature. */
const TOLERANCES = { float32: 1e-3, int16: 5e-3 }

/** One scale for a whole tensor rounds SigLIP's features far off, so of int8 we ask only that they keep their bearing. */
const LEAST_INT8_COSINE = 0.5

const picture = options.picture === undefined ? undefined : await readPicture(options.picture)
const results = []
for (const workload of options.workload ?? Object.keys(COMPARISONS)) {
  const prepared = await attemptAsync(() => COMPARISONS[workload](picture))
  if (prepared._tag === 'Left') {
    warn(`${workload} is skipped: ${prepared.left.message}`)
    continue
  }
  const { encoder, exact, images, quantised } = prepared.right
  const graph = onnxModel(encoder, quantised)
  const all = [
    ours(wasm, encoder, images),
    await onnxRuntimeWeb(graph, images),
    // tfjs has no integer products.
    ...(quantised ? [] : [await tensorFlow(encoder, images)]),
    await onnxRuntimeNode(graph, images),
  ]

  const expected = await ours(wasm, exact, images).run()
  const agreements: { precision: string; cosine: number }[] = []
  for (const { name, run } of all) {
    const own = encoder.model.transformer?.precision ?? 'float32'
    const [found, precision] = [await run(), name === all[0].name ? own : quantised ? 'int8' : 'float32'] as const
    const cosine = cosineOf(found, expected)
    if (precision !== 'int8') checkAgreement(`${name} and our float32`, found, expected, TOLERANCES[precision])
    else if (!(cosine >= LEAST_INT8_COSINE)) throw new Error(`${name} has a cosine of ${cosine} with our float32`)
    agreements.push({ precision, cosine })
  }

  const seconds = await interleaved(
    all.map(({ run }) => run),
    options.rounds,
  )
  const [batch] = images.shape
  const libraries = all.map(({ name, version, native = false }, at) => ({
    ...{ name, version, native },
    imagesPerSecond: batch / median(seconds[at]),
    ...agreements[at],
  }))
  const [peer] = libraries
    .filter(({ native }, at) => at > 0 && !native)
    .sort((a, b) => b.imagesPerSecond - a.imagesPerSecond)
  const comparison = ratioOf(seconds[libraries.indexOf(peer)], seconds[0])
  results.push({ workload, batch, threads: 1, peer: peer.name, ...comparison, libraries })
}

if (options.json) printJson({ machine: thisMachine(), rounds: options.rounds, results })
else {
  const header = ['workload', 'library', 'numbers', 'images a second', 'cosine with float32', 'ours over it']
  const rows = results.flatMap(({ workload, libraries, peer, ratio, range }) =>
    libraries.map(({ name, native, precision, imagesPerSecond, cosine }) => [
      workload,
      native ? `${name} (native)` : name,
      precision,
      imagesPerSecond.toFixed(2),
      cosine.toFixed(6),
      name === peer ? `${ratio.toFixed(2)} (${range.map((end) => end.toFixed(2)).join(' to ')})` : '',
    ]),
  )
  console.log(`One thread of ${describeMachine(thisMachine())}\n\n${formatTable(header, rows)}`)
}
