// Measures one operation and exits. In a process of its own, the first call is really cold and the peak is its own.
import * as E from 'fp-ts/lib/Either.js'
import type { GpuEngine } from '../backends/gpu/index.js'
import { measure } from '../benchmarks/index.js'
import { operations, type Operation } from '../benchmarks/operations.js'
import { MetError, refuse, unwrap, type Result } from '../core/failure.js'
import type { BenchRequest, BenchResult } from './bench.js'
import { openEngine } from './engine.js'
import { peakMemory } from './machine.js'
import { enableRelaxedSimd } from './relaxed-simd.js'

const run = async ({ operation, backend: name, sizes, seconds }: BenchRequest): Promise<BenchResult> => {
  const { engine, backend } = unwrap(await openEngine(name))
  const { readsMidway }: Operation = operations[operation]
  const chosen = readsMidway ? backend : engine
  const idle = peakMemory()
  const measurement = await measure(chosen, operation, sizes, seconds)
  const { adapter, usage }: Partial<GpuEngine> = chosen
  return { ...measurement, adapter, memory: { idle, peak: peakMemory(), device: usage?.().peakBytes } }
}

enableRelaxedSimd()
const request = JSON.parse(process.argv[2]) as BenchRequest
const result: Result<BenchResult> = await run(request).then(E.right, (error: unknown) =>
  error instanceof MetError
    ? E.left(error.failure)
    : refuse('BenchFailed', `${request.operation} failed on ${request.backend}: ${E.toError(error).message}`),
)
console.log(JSON.stringify(result))
