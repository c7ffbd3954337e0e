import type { Backend } from '../../core/backend.js'
import { unwrap } from '../../core/failure.js'
import type { Watch } from '../../core/progress.js'
import { createTally, type Measured } from './tally.js'
import { blocksOf, checkTrial, episodesOf, observe, type Contender, type Trial } from './trial.js'

/** The paper's protocol for one method, on this thread. The same trial gives every method the same episodes. */
export const evaluate = (
  backend: Backend,
  contender: Contender,
  trial: Trial,
  { onProgress, signal }: Watch = {},
): Measured => {
  unwrap(contender.method.check(contender.model, contender.table.features.shape[1]))
  const tally = createTally(checkTrial(trial))
  for (const [from, to] of blocksOf(trial)) {
    const watch = { signal, onProgress: (done: number) => onProgress?.(from + done, trial.episodes) }
    observe(backend, contender, episodesOf(trial, [from, to]), { from, ...watch }).forEach(tally.add)
  }
  return tally.measured()
}
