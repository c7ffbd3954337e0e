/**
 * The classifier's calls as `TaskEither`s that take their data last, for `pipe` and `TE.flatMap`. Each takes the
 * arguments of its namesake in the main entry, and does nothing until its task is run.
 * @example
 * await pipe(examples, enrol(), TE.flatMap(classify([0.95, 0.05])))()
 * @module meta-evidential-transformer/fp
 */
import type { TaskEither } from 'fp-ts/lib/TaskEither.js'
import type { Failure, Outcome } from '../core/failure.js'
import * as met from './index.js'

/** A call that waits for its classifier. `I` is what that classifier reads. */
export type ClassifierTask<I, A> = (classifier: met.Classifier<I>) => TaskEither<Failure, A>

/** A change that suits a classifier of any input. */
export type ClassifierEdit = <I>(classifier: met.Classifier<I>) => TaskEither<Failure, met.Classifier<I>>

const editing =
  <Rest extends readonly unknown[]>(
    edit: <I>(
      classifier: met.Classifier<I>,
      ...rest: Rest
    ) => Outcome<met.Classifier<I>> | Promise<Outcome<met.Classifier<I>>>,
  ) =>
  (...rest: Rest): ClassifierEdit =>
  (classifier) =>
  async () =>
    edit(classifier, ...rest)

export const enrol =
  <I = met.Input>(options?: met.EnrolOptions<I>) =>
  (examples: met.Examples<NoInfer<I>>): TaskEither<Failure, met.Classifier<NoInfer<I>>> =>
  () =>
    met.enrol(examples, options)

export const classify =
  <I = met.Input>(query: NoInfer<I>, options?: met.ClassifyOptions): ClassifierTask<I, met.Decision> =>
  (classifier) =>
  () =>
    met.classify(classifier, query, options)

export const classifyMany =
  <I = met.Input>(
    queries: met.Batch<NoInfer<I>>,
    options?: met.ClassifyOptions,
  ): ClassifierTask<I, readonly met.Decision[]> =>
  (classifier) =>
  () =>
    met.classifyMany(classifier, queries, options)

export const explain =
  <I = met.Input>(query: NoInfer<I>, options?: met.ClassifyOptions): ClassifierTask<I, met.Explanation> =>
  (classifier) =>
  () =>
    met.explain(classifier, query, options)

export const addExamples =
  <I = met.Input>(examples: met.Examples<NoInfer<I>>, watch?: met.Watch): ClassifierTask<I, met.Classifier<I>> =>
  (classifier) =>
  () =>
    met.addExamples(classifier, examples, watch)

export const calibrate =
  <I = met.Input>(
    calibration: Parameters<typeof met.calibrate<I>>[1],
    watch?: met.Watch,
  ): ClassifierTask<I, met.Classifier<I>> =>
  (classifier) =>
  () =>
    met.calibrate(classifier, calibration, watch)

export const removeClass = editing(met.removeClass)
export const removeExample = editing(met.removeExample)
export const moveExample = editing(met.moveExample)
export const renameClass = editing(met.renameClass)
export const withThreshold = editing(met.withThreshold)
