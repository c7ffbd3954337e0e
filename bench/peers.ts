// Our WebAssembly backend against tfjs and onnxruntime-web: one thread, the same weights and inputs, taking turns.
import { Command, Option } from 'commander'
import { wasm } from '../lib/backends/wasm/index.js'
import { fullBackbone, noise, randomEncoder } from '../lib/benchmarks/inputs.js'
import { count } from '../lib/cli/arguments.js'
import { formatTable, printJson } from '../lib/cli/terminal.js'
import { median } from '../lib/core/collections.js'
import { describeMachine, thisMachine } from '../lib/node/machine.js'
import { checkAgreement, interleaved, ratioOf } from './measure.js'
import { onnxRuntime, ours, tensorFlow } from './peers/contenders.js'
import { WORKLOADS, type WorkloadName } from './workloads.js'

const options = new Command('npm run bench:peers --')
  .addOption(new Option('--workload <names...>', 'run only these').choices(Object.keys(WORKLOADS)))
  .option('--rounds <n>', 'turns that each library takes', count, 9)
  .option('--json', 'print JSON instead of a table')
  .parse()
  .opts<{ workload?: WorkloadName[]; rounds: number; json?: true }>()

const results = []
for (const workload of options.workload ?? (Object.keys(WORKLOADS) as WorkloadName[])) {
  const { backbone, size, batch } = WORKLOADS[workload]
  const encoder = randomEncoder(fullBackbone(backbone), size)
  const images = noise('images', [batch, size, size, 3])
  const all = [ours(wasm, encoder, images), await tensorFlow(encoder, images), await onnxRuntime(encoder, images)]

  const outputs: ArrayLike<number>[] = []
  for (const { run } of all) outputs.push(await run())
  const differences = all.map(({ name }, at) => checkAgreement(`${all[0].name} and ${name}`, outputs[at], outputs[0]))

  const seconds = await interleaved(
    all.map(({ run }) => run),
    options.rounds,
  )
  const fastest = median(seconds[1]) < median(seconds[2]) ? 1 : 2
  const libraries = all.map(({ name, version }, at) => ({
    name,
    version,
    imagesPerSecond: batch / median(seconds[at]),
    difference: differences[at],
  }))
  const comparison = ratioOf(seconds[fastest], seconds[0])
  results.push({ workload, batch, threads: 1, peer: all[fastest].name, ...comparison, libraries })
}

if (options.json) printJson({ machine: thisMachine(), rounds: options.rounds, results })
else {
  const header = ['workload', ...results[0].libraries.map(({ name }) => name), 'ratio', 'range']
  const rows = results.map(({ workload, libraries, ratio, range }) => [
    workload,
    ...libraries.map(({ imagesPerSecond }) => imagesPerSecond.toFixed(1)),
    ratio.toFixed(2),
    range.map((end) => end.toFixed(2)).join(' to '),
  ])
  console.log(`Images a second on one thread of ${describeMachine(thisMachine())}\n\n${formatTable(header, rows)}`)
}
