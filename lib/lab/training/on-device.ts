// Training steps whose weights, gradients, running statistics and averages stay on a device for a whole epoch.
import type { InSession, Session } from '../../core/backend.js'
import { filterNamed, mapNamed, type Named } from '../../core/collections.js'
import { MetError } from '../../core/failure.js'
import { filled, type Tensor } from '../../core/tensor.js'
import type { Optimised } from './optimisers.js'
import { advance, type DeviceStage, type Steps, type TrainingStage } from './stage.js'

const valuesOf = <T>(...groups: readonly Named<T>[]): T[] => groups.flatMap((group) => Object.values(group))

/** Reads groups of named values in one pass. */
const reader =
  <T>({ pass }: Session<T>) =>
  async (groups: readonly Named<T>[], keep: readonly T[] = [], later: readonly T[] = []): Promise<Named<Tensor>[]> => {
    const tensors = await pass({ read: valuesOf(...groups), keep, later })
    let at = 0
    return groups.map((group) => mapNamed(group, () => tensors[at++]))
  }

const numbersOf = (scalars: Named<Tensor>): Named<number> => mapNamed(scalars, ({ data }) => data[0])

const stepsIn =
  <T>(session: Session<T>, stage: TrainingStage, { holds, measure }: DeviceStage): Steps =>
  async ({ weights, state }, until, around) => {
    const { ops } = session
    const { optimiser, clip } = stage
    const read = reader(session)
    const holdsAverage = (name: string): boolean => holds(name.slice(name.indexOf('/') + 1))
    const held = { ...mapNamed(filterNamed(weights, holds), ops.constant) }
    const averages = { ...mapNamed(filterNamed(state.averages, holdsAverage), ops.constant) }
    let rest: Optimised = {
      weights: filterNamed(weights, (name) => !holds(name)),
      state: { ...state, averages: filterNamed(state.averages, (name) => !holdsAverage(name)) },
    }

    /** Only records the move. It is computed in the next step's first pass. */
    const move = (name: string, gradient: T, step: number): void => {
      const names = optimiser.kinds.map((kind) => `${kind}/${name}`)
      const before = names.map((average) => averages[average] ?? ops.constant(filled(ops.shape(gradient), 0)))
      const [weight, ...after] = optimiser.formula(
        ops,
        [held[name], ...before],
        gradient,
        stage.rate(step, name),
        step + 1,
      )
      held[name] = weight
      names.forEach((average, at) => (averages[average] = after[at]))
    }

    const takeStep = async (step: number): Promise<Named<number>> => {
      const standing = valuesOf(held, averages)
      const exchange = async (now: Named<T>, later: readonly T[]): Promise<Named<Tensor>> =>
        (await read([now], standing, later))[0]
      const measured = await measure({ ops, held, rest: rest.weights, exchange }, step)
      const { gradients, replaced } = measured.held
      const [heldTerms, squares] = await read(
        [measured.held.terms, mapNamed(gradients, (gradient) => ops.total(ops.square(gradient)))],
        [...standing, ...valuesOf(gradients, replaced)],
      )
      const terms = { ...numbersOf(heldTerms), ...measured.rest?.terms }
      const { after, norm } = advance(
        stage,
        rest,
        { gradients: {}, replaced: {}, ...measured.rest, terms },
        numbersOf(squares),
      )
      rest = after
      for (const [name, gradient] of Object.entries(gradients)) {
        move(name, clip > 0 && norm > clip ? ops.mul(gradient, clip / norm) : gradient, step)
      }
      Object.assign(held, replaced)
      return terms
    }

    for (let step = state.steps; step < until; step++) await around(step, () => takeStep(step))
    const [lastWeights, lastAverages] = await read([held, averages])
    return {
      weights: { ...weights, ...rest.weights, ...lastWeights },
      state: { steps: until, averages: { ...rest.state.averages, ...lastAverages } },
    }
  }

/** If the device fails, as when it is lost, the steps are tried once more from where they began. */
export const stepsOnDevice =
  (open: InSession, stage: TrainingStage, onDevice: DeviceStage): Steps =>
  (...span) => {
    const attempt = (): Promise<Optimised> => open((session) => stepsIn(session, stage, onDevice)(...span))
    return attempt().catch((error: unknown) =>
      error instanceof MetError && error.failure._tag === 'GpuFailed' ? attempt() : Promise.reject(error),
    )
  }
