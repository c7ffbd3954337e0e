import { Argument, Option, type Command } from 'commander'
import { BACKBONE_NAMES } from '../../backbones/backbone.js'
import { checkSizes } from '../../benchmarks/index.js'
import {
  DEFAULT_SIZES,
  OPERATION_NAMES,
  operations,
  type Operation,
  type OperationName,
  type Sizes,
} from '../../benchmarks/operations.js'
import { unwrap } from '../../core/failure.js'
import { benchInProcess, type BenchResult } from '../../node/bench.js'
import { BACKEND_NAMES, openEngine, type BackendName } from '../../node/engine.js'
import { describeMachine, thisMachine } from '../../node/machine.js'
import { count, listOf, oneOf, positiveNumber } from '../arguments.js'
import { formatTable, printJson, withProgress } from '../terminal.js'

interface Options extends Sizes {
  readonly backend: readonly BackendName[]
  readonly seconds: number
  readonly json?: boolean
}

const FORMAT_VERSION = 1

/** What cannot run on a GPU runs on `wasm` instead, which is not worth doing twice. */
const backendsFor = ({ readsMidway }: Operation, backends: readonly BackendName[]): BackendName[] => [
  ...new Set(backends.map((name) => (readsMidway && name !== 'reference' ? 'wasm' : name))),
]

const figure = (value: number): string => (value >= 100 ? value.toFixed(0) : value.toPrecision(3))
const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(0)

const HEADER = ['operation', 'backend', 'sizes', 'cold ms', 'warm ms', 'range', '±', 'GFLOP/s', 'peak MB']

const rowOf = ({ operation, backend, sizes, cold, warm, gigaflopsPerSecond, memory }: BenchResult): string[] => [
  operation,
  backend,
  sizes,
  figure(cold),
  figure(warm.median),
  `${figure(warm.least)} to ${figure(warm.most)}`,
  `${warm.margin.toFixed(1)}%`,
  figure(gigaflopsPerSecond),
  megabytes(memory.peak) + (memory.device === undefined ? '' : ` + ${megabytes(memory.device)} on the GPU`),
]

const bench = async (
  asked: readonly OperationName[],
  { backend: backends, seconds, json, ...sizes }: Options,
): Promise<void> => {
  const names = asked.length > 0 ? [...new Set(asked)] : OPERATION_NAMES
  for (const name of names) unwrap(checkSizes(name, sizes))
  if (backends.includes('gpu')) unwrap(await openEngine('gpu'))
  const requests = names.flatMap((operation) =>
    backendsFor(operations[operation], backends).map((backend) => ({ operation, backend, sizes, seconds })),
  )
  const results: BenchResult[] = []
  await withProgress('Measuring', async ({ onProgress }) => {
    for (const request of requests) {
      results.push(unwrap(await benchInProcess(request)))
      onProgress?.(results.length, requests.length)
    }
  })
  if (json) return printJson({ version: FORMAT_VERSION, machine: thisMachine(), sizes, seconds, results })
  const adapter = results.find((result) => result.adapter !== undefined)?.adapter
  console.log(`${describeMachine(thisMachine())}; one thread${adapter === undefined ? '' : `; GPU: ${adapter}`}`)
  console.log('Each call includes upload and readback. Peak memory is that of a whole Node process.\n')
  console.log(formatTable(HEADER, results.map(rowOf)))
}

export const register = (program: Command): void => {
  program
    .command('bench')
    .description('time the core operations, cold and warm, at your sizes')
    .addArgument(new Argument('[operations...]', 'what to time; all, if none is named').choices(OPERATION_NAMES))
    .option(
      '--backend <names>',
      `some of ${BACKEND_NAMES.join(', ')}, with commas between`,
      listOf(oneOf(BACKEND_NAMES)),
      ['auto'],
    )
    .option('--ways <N>', 'classes', count, DEFAULT_SIZES.ways)
    .option('--shots <K>', 'examples of each class', count, DEFAULT_SIZES.shots)
    .option('--queries <Q>', 'queries in all, known and unknown', count, DEFAULT_SIZES.queries)
    .option('--width <d>', 'width of the features', count, DEFAULT_SIZES.width)
    .option('--images <n>', 'images in a batch', count, DEFAULT_SIZES.images)
    .option('--image-size <pixels>', 'side of an image', count, DEFAULT_SIZES.imageSize)
    .option('--channels <n>', 'channels into and out of the convolution', count, DEFAULT_SIZES.channels)
    .addOption(new Option('--backbone <name>', 'the backbone').choices(BACKBONE_NAMES).default(DEFAULT_SIZES.backbone))
    .option('--seconds <s>', 'time spent sampling each row', positiveNumber, 1)
    .option('--json', 'print JSON instead of a table')
    .action(bench)
}
