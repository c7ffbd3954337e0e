import { fail } from './failure.js'

/** Something that did not stop the work, and that the user can mend. */
export interface Warning {
  readonly _tag: string
  readonly message: string
  /** The examples and the classes that it is about. */
  readonly ids?: readonly string[]
  readonly labels?: readonly string[]
}

/** How a caller follows a long call, hears its warnings, and stops it. */
export interface Watch {
  readonly onProgress?: (done: number, total: number) => void
  readonly onWarning?: (warning: Warning) => void
  readonly signal?: AbortSignal
}

export const stopIfAborted = ({ signal }: Watch): void => {
  if (signal?.aborted) fail('Aborted', 'the work was stopped before it finished', { cause: signal.reason })
}
