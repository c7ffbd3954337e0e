import { InvalidArgumentError, Option, type Command } from 'commander'
import * as E from 'fp-ts/lib/Either.js'
import { BACKBONE_NAMES } from '../../vision/backbones/backbone.js'
import { BENCH_TOLERANCE, checkSizes } from '../../bench/measure.js'
import { DEFAULT_SIZES, isOurs, OPERATION_NAMES, operationNamed, type Sizes } from '../../bench/operations.js'
import { plainLoops } from '../../bench/plain.js'
import { attemptAsync, fail, unwrap } from '../../core/failure.js'
import { quoted } from '../../core/messages.js'
import { benchInProcess, operationsIn, type BenchRequest } from '../../bench/isolated.js'
import { BACKEND_NAMES, openEngine } from '../../node/engine.js'
import { writeAtomically } from '../../node/files.js'
import { describeMachine, thisMachine } from '../../bench/machine.js'
import { count, listOf, oneOf, positiveNumber } from '../arguments.js'
import { readRun, RUN_VERSION, tableOf, withRatios, type Row } from '../bench-results.js'
import { checkOutputs } from '../outputs.js'
import { printJson, warn, withProgress } from '../terminal.js'

const FAILED_CHECK = 1
const CONTENDERS = [...BACKEND_NAMES, 'plain'] as const
const SWEPT = ['ways', 'shots', 'queries', 'width', 'images', 'image-size', 'channels'] as const

interface Sweep {
  readonly size: (typeof SWEPT)[number]
  readonly values: readonly number[]
}

interface Options extends Sizes {
  readonly backend: readonly (typeof CONTENDERS)[number][]
  readonly module?: string
  readonly tolerance: number
  readonly sweep?: Sweep
  readonly plot?: string
  readonly compare?: string
  readonly seconds: number
  readonly json?: boolean
}

type Planned = BenchRequest & Pick<Row, 'swept'>

const parseSweep = (text: string): Sweep => {
  const [, size, values] = /^(.*?)=(.*)$/.exec(text) ?? []
  if (values === undefined) throw new InvalidArgumentError('Expected a size and its values, as in ways=5,10,20.')
  return { size: oneOf(SWEPT)(size), values: [...new Set(listOf(count)(values))].sort((a, b) => a - b) }
}

const resized = (sizes: Sizes, { size }: Sweep, value: number): Sizes => ({
  ...sizes,
  [size === 'image-size' ? 'imageSize' : size]: value,
})

const dependsOn = (name: string, sweep: Sweep): boolean =>
  operationNamed(name).describe(resized(DEFAULT_SIZES, sweep, 1)) !== operationNamed(name).describe(DEFAULT_SIZES)

/** What cannot run on a GPU runs on `wasm` instead, which is not worth doing twice. */
const contendersFor = (name: string, asked: Options['backend']): Options['backend'] => {
  const able = asked.filter((on) => isOurs(name) && (on !== 'plain' || name in plainLoops))
  return [...new Set(able.map((on) => (operationNamed(name).readsMidway && on !== 'reference' ? 'wasm' : on)))]
}

const planOf = async (asked: readonly string[], sizes: Sizes, options: Options): Promise<Planned[]> => {
  const { backend, module, tolerance, sweep, seconds } = options
  const own = module === undefined ? undefined : await operationsIn(module)
  const wanted = asked.length > 0 ? [...new Set(asked)] : (own ?? OPERATION_NAMES)
  const choices = new Set<string>([...OPERATION_NAMES, ...(own ?? [])])
  const stray = wanted.find((name) => !choices.has(name))
  if (stray !== undefined) fail('BadOptions', `there is no operation ${quoted(stray)}, only ${[...choices].join(', ')}`)
  const names = wanted.filter((name) => sweep === undefined || dependsOn(name, sweep))
  if (names.length === 0) fail('BadOptions', `${sweep?.size} is no size of ${wanted.join(' or ')}`)
  if (own && !names.some((name) => own.includes(name))) fail('BadOptions', `${module} has only ${own.join(', ')}`)
  const steps = sweep?.values.map((swept) => ({ swept, sizes: resized(sizes, sweep, swept) })) ?? [{ sizes }]
  const plan = names.flatMap((operation) => {
    const mine = module !== undefined && own?.includes(operation) ? [{ module, tolerance }] : []
    return steps.flatMap((step) => {
      checkSizes(operation, step.sizes)
      return [...contendersFor(operation, backend), ...mine].map((on) => ({ operation, on, seconds, ...step }))
    })
  })
  return plan.length > 0 ? plan : fail('BadOptions', `there is no plain loop for ${names.join(' or ')}`)
}

/** A module whose values are wrong gets no row, and the others still run. */
const measureAll = (plan: readonly Planned[]): Promise<Row[]> =>
  withProgress('Measuring', async ({ onProgress, say }) => {
    const rows: Row[] = []
    for (const [at, request] of plan.entries()) {
      const result = await attemptAsync(() => benchInProcess(request))
      if (E.isLeft(result) && result.left._tag === 'WrongValues') {
        say(`met: ${result.left.message}`)
        process.exitCode = FAILED_CHECK
      } else rows.push({ ...unwrap(result), swept: request.swept })
      onProgress(at + 1, plan.length)
    }
    return rows
  })

const bench = async (asked: readonly string[], options: Options): Promise<void> => {
  const { backend, module, tolerance: _, sweep, plot, compare, seconds, json, ...sizes } = options
  if (plot !== undefined && sweep === undefined) fail('BadOptions', '--plot needs --sweep')
  await checkOutputs([plot], [module, compare])
  const [machine, saved] = [thisMachine(), compare === undefined ? undefined : await readRun(compare)]
  const plan = await planOf(asked, sizes, options)
  if (backend.includes('gpu')) await openEngine('gpu')
  const results = withRatios(await measureAll(plan), saved?.results)

  for (const name of new Set(results.map(({ operation }) => operation).filter((name) => !isOurs(name))))
    warn(`${quoted(name)} is none of our operations, so it is timed but its values are not checked`)
  if (saved && describeMachine(saved.machine) !== describeMachine(machine))
    warn(`${compare} was measured on ${JSON.stringify(describeMachine(saved.machine))}`)
  if (saved && results.every(({ overSaved }) => overSaved === undefined))
    warn(`${compare} has no row with the same operation, backend and sizes`)
  if (json) printJson({ version: RUN_VERSION, machine, sizes, sweep, seconds, results })
  else {
    const adapter = results.find((result) => result.adapter !== undefined)?.adapter
    console.log(`${describeMachine(machine)}; one thread${adapter === undefined ? '' : `; GPU: ${adapter}`}`)
    console.log('Each call includes upload and readback. Peak memory is that of a whole Node process.\n')
    console.log(tableOf(results))
  }
  if (plot !== undefined && sweep && results.length > 0) {
    const { timingsSvg } = await import('../../lab/report/timings.js')
    await writeAtomically(plot, timingsSvg(sweep.size, results))
  }
}

export const register = (program: Command): void => {
  program
    .command('bench')
    .description('time the core operations, cold and warm, at your sizes')
    .argument('[operations...]', `some of ${OPERATION_NAMES.join(', ')} or of the module's; all, if none is named`)
    .option(
      '--backend <names>',
      `some of ${CONTENDERS.join(', ')}, with commas between; plain is ordinary JavaScript loops`,
      listOf(oneOf(CONTENDERS)),
      ['auto', 'plain'],
    )
    .option(
      '--module <file>',
      'a JavaScript module with operations to time: your own, or your forms of ours, which are checked',
    )
    .option(
      '--tolerance <share>',
      "the module's error allowed, as a share of an output's largest value",
      positiveNumber,
      BENCH_TOLERANCE,
    )
    .option('--ways <N>', 'classes', count, DEFAULT_SIZES.ways)
    .option('--shots <K>', 'examples of each class', count, DEFAULT_SIZES.shots)
    .option('--queries <Q>', 'queries in all, known and unknown', count, DEFAULT_SIZES.queries)
    .option('--width <d>', 'width of the features', count, DEFAULT_SIZES.width)
    .option('--images <n>', 'images in a batch', count, DEFAULT_SIZES.images)
    .option('--image-size <pixels>', 'side of an image', count, DEFAULT_SIZES.imageSize)
    .option('--channels <n>', 'channels into and out of the convolution', count, DEFAULT_SIZES.channels)
    .addOption(new Option('--backbone <name>', 'the backbone').choices(BACKBONE_NAMES).default(DEFAULT_SIZES.backbone))
    .option('--sweep <size=values>', 'time each of these values of one size, as in ways=5,10,20', parseSweep)
    .option('--plot <file.svg>', 'draw the sweep')
    .option('--compare <run.json>', 'compare with what --json printed before')
    .option('--seconds <s>', 'time spent sampling each row', positiveNumber, 1)
    .option('--json', 'print JSON instead of a table')
    .action(bench)
}
