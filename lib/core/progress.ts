import { attemptAsync, refuse, type Outcome } from './failure.js'

/** How a caller follows, and stops, a long call. */
export interface Watch {
  readonly onProgress?: (done: number, total: number) => void
  readonly signal?: AbortSignal
}

/** A long job's watch, which also hears of what is not worth a refusal. */
export interface JobWatch extends Watch {
  readonly onWarning?: (message: string) => void
}

/** Like `attemptAsync`, and whatever an abort made the work throw becomes the failure `Aborted`. */
export const abortable = async <A>({ signal }: Watch, work: () => Promise<A>): Promise<Outcome<A>> => {
  const outcome = attemptAsync(() => (signal?.throwIfAborted(), work()))
  return outcome.catch((error: unknown) => {
    if (!signal?.aborted) throw error
    return refuse('Aborted', 'the work was stopped before it finished', { cause: signal.reason })
  })
}
