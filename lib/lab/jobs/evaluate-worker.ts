import { workerData } from 'piscina'
import { attempt, type Outcome } from '../../core/failure.js'
import { episodesOf, observe, type Block, type Contender, type Observed, type Trial } from '../evaluation/trial.js'
import { methodNamed } from '../baselines/methods.js'
import { openEngine } from '../../node/engine.js'

/** What each worker is given once. Functions cannot cross to a thread, so methods go by name. */
export interface EvaluationSetup {
  readonly backend: 'wasm' | 'reference'
  readonly contenders: readonly (Omit<Contender, 'method'> & { readonly method: string })[]
  readonly trials: readonly Trial[]
  readonly keepPredictions: boolean
}

export interface EvaluationTask {
  readonly trial: number
  readonly block: Block
}

const { backend: name, contenders, trials, keepPredictions } = workerData as EvaluationSetup
const { backend } = await openEngine(name)

/** Each contender's outcomes on one block of episodes. */
export default ({ trial, block }: EvaluationTask): Outcome<Observed[][]> =>
  attempt(() => {
    const episodes = episodesOf(trials[trial], block)
    return contenders.map(({ method, ...rest }) =>
      observe(backend, { ...rest, method: methodNamed(method) }, episodes, { from: block[0], keepPredictions }),
    )
  })
