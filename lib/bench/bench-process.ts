// Measures one operation and exits. In a process of its own, the first call is really cold and the peak is its own.
import { pathToFileURL } from 'node:url'
import * as E from 'fp-ts/lib/Either.js'
import * as v from 'valibot'
import type { GpuEngine } from '../compute/gpu/engine.js'
import { checkValues, measure, measureImplementation, type Implementation, type Implementations } from './measure.js'
import { isOurs, operationNamed, type OperationName } from './operations.js'
import { plainLoops } from './plain.js'
import { fail, MetError, refuse, type Outcome } from '../core/failure.js'
import { causeOf, within } from '../core/messages.js'
import { labelOf, type BenchRequest, type BenchResult } from './isolated.js'
import { openEngine, type BackendName } from '../node/engine.js'
import { readBytes } from '../node/files.js'
import { peakMemory } from './machine.js'
import { enableRelaxedSimd } from '../node/relaxed-simd.js'

const load = async (path: string): Promise<Implementations> => {
  await readBytes(path)
  const { default: found } = (await import(pathToFileURL(path).href)) as { default?: unknown }
  if (!v.is(v.pipe(v.record(v.string(), v.function()), v.minEntries(1)), found))
    fail('BenchFailed', `${path}: its default export must be an object with a function for each operation`)
  return found as Implementations
}

const onBackend = async (name: BackendName, { operation, sizes, seconds }: BenchRequest): Promise<BenchResult> => {
  const { engine, backend } = await openEngine(name)
  const chosen = operationNamed(operation).readsMidway ? backend : engine
  const idle = peakMemory()
  const measurement = await measure(chosen, operation as OperationName, sizes, seconds)
  const { adapter, usage }: Partial<GpuEngine> = chosen
  return { ...measurement, adapter, memory: { idle, peak: peakMemory(), device: usage?.().peakBytes } }
}

const run = async (request: BenchRequest): Promise<BenchResult> => {
  const { operation, on, sizes, seconds } = request
  if (typeof on === 'string' && on !== 'plain') return onBackend(on, request)
  const label = labelOf(request)
  const implementation = (on === 'plain' ? plainLoops : await load(on.module))[operation] as Implementation
  const idle = peakMemory()
  const { measurement, outputs } = await measureImplementation(label, implementation, operation, sizes, seconds)
  // The peak is read first, as the reference takes memory of its own.
  const result = { ...measurement, memory: { idle, peak: peakMemory() } }
  if (on === 'plain' || !isOurs(operation)) return result
  return { ...result, error: await within(label, async () => checkValues(operation, sizes, outputs, on.tolerance)) }
}

enableRelaxedSimd()
const request = JSON.parse(process.argv[2]) as BenchRequest | string
const [work, problem] =
  typeof request === 'string'
    ? [load(request).then(Object.keys), `${request} cannot be loaded`]
    : [run(request), `${request.operation} failed on ${labelOf(request)}`]

const answer: Outcome<unknown, string> = await work.then(E.right<never, unknown>, (error: unknown) =>
  error instanceof MetError ? E.left(error.failure) : refuse('BenchFailed', `${problem}: ${causeOf(error)}`),
)
// A module may have left timers or threads running.
process.send?.(answer, () => process.exit())
