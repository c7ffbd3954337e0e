import { workerData } from 'piscina'
import { attempt, type Outcome } from '../../core/failure.js'
import { openEngine } from '../../node/engine.js'
import { methodNamed } from '../baselines/methods.js'
import { observe, type Observed } from './trial.js'
import type { EvaluationSetup, EvaluationTask } from './trials.js'

const setup = workerData as EvaluationSetup
const { backend } = await openEngine(setup.backend)
const contenders = setup.contenders.map((contender) => ({ ...contender, method: methodNamed(contender.method) }))

export default ({ trial, block }: EvaluationTask): Outcome<Observed[][]> =>
  attempt(() => observe(backend, contenders, setup.trials[trial], block))
