import type { Named } from '../core/collections.js'
import type { Numbers, Trace } from './case.js'

/** The length of an axis: classes, queries, support rows or the feature width. */
export type Axis = 'N' | 'Q' | 'S' | 'd'

/** One field of a trace. */
export interface TraceField {
  /** Its path under `expected`, such as `evr` or `gradients.key`. */
  readonly field: string
  readonly equation: number
  /** For a gradient: the equation that alone can be at fault, once every step of `backward` agrees. */
  readonly through?: number
  readonly axes: readonly Axis[]
  /** Positive in every case, so that rounding never calls for an absolute tolerance. */
  readonly positive?: boolean
}

/** The axes of every input that has a gradient. */
export const INPUT_AXES: Named<readonly Axis[]> = {
  query: ['d', 'd'],
  key: ['d', 'd'],
  value: ['d', 'd'],
  outWeight: ['d', 'd'],
  outBias: ['d'],
  normGain: ['d'],
  normBias: ['d'],
  support: ['S', 'd'],
  queries: ['Q', 'd'],
}

/** Each gradient with the equation that it has last passed back through. */
export const BACKWARD_STEPS: readonly TraceField[] = [
  { field: 'backward.closedLoss', equation: 3, axes: ['Q', 'N'] },
  { field: 'backward.openLoss', equation: 11, axes: ['Q', 'N'] },
  { field: 'backward.evidence', equation: 10, axes: ['Q', 'N'] },
  { field: 'backward.transformed', equation: 7, axes: ['N', 'd'] },
  { field: 'backward.attention', equation: 6, axes: ['N', 'N'] },
  { field: 'backward.prototypes', equation: 6, axes: ['N', 'd'] },
]

const ENTERS_AT: Named<number> = { support: 4, queries: 7 }

/** The fields of a trace in the order of computation, so that the first to depart is the cause of the rest. */
export const STEPS: readonly TraceField[] = [
  { field: 'prototypes', equation: 4, axes: ['N', 'd'] },
  { field: 'attention', equation: 6, axes: ['N', 'N'], positive: true },
  { field: 'transformed', equation: 6, axes: ['N', 'd'] },
  { field: 'distances', equation: 7, axes: ['Q', 'N'] },
  { field: 'evidence', equation: 7, axes: ['Q', 'N'], positive: true },
  { field: 'belief', equation: 2, axes: ['Q', 'N'], positive: true },
  { field: 'vacuity', equation: 2, axes: ['Q'], positive: true },
  { field: 'nearest', equation: 8, axes: ['Q'] },
  { field: 'snatcherScore', equation: 9, axes: ['Q'] },
  { field: 'evr', equation: 13, axes: [], positive: true },
  { field: 'metScoreAlgorithm', equation: 14, axes: ['Q'] },
  { field: 'metScoreTheorem', equation: 15, axes: ['Q'] },
  { field: 'closedLoss', equation: 3, axes: [] },
  { field: 'openLoss', equation: 11, axes: [] },
  { field: 'loss', equation: 10, axes: [] },
  ...BACKWARD_STEPS,
  ...Object.entries(INPUT_AXES).map(([name, axes]) => ({
    field: `gradients.${name}`,
    equation: 10,
    through: ENTERS_AT[name] ?? 6,
    axes,
  })),
]

const under = (group: string, fields: Named<Numbers> = {}): Named<Numbers> =>
  Object.fromEntries(Object.entries(fields).map(([name, numbers]) => [`${group}.${name}`, numbers]))

/** A trace's fields by their paths, with the gradients beside the others. */
export const fieldsOf = ({ backward, gradients, ...values }: Partial<Trace>): Named<Numbers | undefined> => ({
  ...values,
  ...under('backward', backward),
  ...under('gradients', gradients),
})
