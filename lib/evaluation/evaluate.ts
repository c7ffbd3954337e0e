import * as E from 'fp-ts/lib/Either.js'
import { pipe } from 'fp-ts/lib/function.js'
import type { Backend } from '../core/backend.js'
import type { Result } from '../core/failure.js'
import type { Watch } from '../core/progress.js'
import { createTally, type Measured } from './tally.js'
import { blocksOf, checkTrial, episodesOf, observe, type Contender, type Trial } from './trial.js'

/** The paper's protocol for one method, on this thread. The same trial gives every method the same episodes. */
export const evaluate = (
  backend: Backend,
  contender: Contender,
  trial: Trial,
  { onProgress, signal }: Watch = {},
): Result<Measured> =>
  pipe(
    contender.method.check(contender.model, contender.table.features.shape[1]),
    E.chainW(() => checkTrial(trial)),
    E.map(() => {
      const tally = createTally(trial)
      for (const [from, to] of blocksOf(trial)) {
        const watch = { signal, onProgress: (done: number) => onProgress?.(from + done, trial.episodes) }
        observe(backend, contender, episodesOf(trial, [from, to]), { from, ...watch }).forEach(tally.add)
      }
      return tally.measured()
    }),
  )
