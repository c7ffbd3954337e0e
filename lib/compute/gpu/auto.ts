import type { Backend, Engine } from '../../core/backend.js'
import { attemptAsync, MetError } from '../../core/failure.js'
import type { Watch } from '../../core/progress.js'
import { assisting } from './assist.js'

/** About two seconds of one thread of `wasm`. Less would not repay starting a GPU and compiling its kernels. */
export const OPERATIONS_FOR_A_GPU = 2e11

/**
 * An engine that runs on `cpu` until the jobs that it has heard of would repay a GPU, and only then looks for one.
 * If the GPU fails, it goes back for good and says so. Its name is that of the one in use.
 */
export const choosing = (
  cpu: Backend,
  open: () => Promise<Engine>,
  { onWarning }: Watch = { onWarning: ({ message }) => console.warn(message) },
): Engine => {
  let current: Engine = cpu
  let opening: Promise<void> | undefined
  let heard = 0
  const engine: Engine = {
    get name() {
      return current.name
    },
    get session() {
      return current.session
    },
    get assist() {
      return current.assist && assisting(engine.evaluate)
    },
    choose: async (operations) => {
      heard += operations
      if (heard >= OPERATIONS_FOR_A_GPU) {
        await (opening ??= attemptAsync(open).then(
          (opened) => void (current = opened._tag === 'Right' ? opened.right : cpu),
        ))
      }
      return current === cpu ? cpu : engine
    },
    evaluate: (compute) =>
      current.evaluate(compute).catch((error: unknown) => {
        if (!(error instanceof MetError && error.failure._tag === 'GpuFailed')) throw error
        if (current !== cpu)
          onWarning?.({ _tag: 'GpuFailed', message: `going on with ${cpu.name}, since ${error.message}` })
        current = cpu
        return cpu.evaluate(compute)
      }),
  }
  return engine
}
