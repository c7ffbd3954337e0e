import type { Kernels } from '../../core/backend.js'

/** A value on a tape. It is `tracked` if it depends on a parameter. */
export interface Node<T> {
  readonly value: T
  readonly tracked: boolean
  gradient?: T
}

/** The record of one gradient call. Its state never leaves that call. */
export interface Tape<T> {
  /** Records a value. `pull` turns its gradient into one for each input; it may skip those that are not tracked. */
  readonly record: (value: T, inputs: readonly Node<T>[], pull: (upstream: T) => readonly (T | undefined)[]) => Node<T>
  readonly scope: (compute: () => readonly Node<T>[]) => readonly Node<T>[]
  readonly recomputed: (compute: () => readonly Node<T>[]) => readonly Node<T>[]
  /** Carries `upstream` back from `output` to the parameters, freeing each value as soon as it has served. */
  readonly backward: (output: Node<T>, upstream: T) => void
}

export const untracked = <T>(value: T): Node<T> => ({ value, tracked: false })

export const createTape = <T>({ add, release, reshape, scope, shape }: Kernels<T>): Tape<T> => {
  const steps: (() => void)[] = []
  let recording = true

  const accumulate = (node: Node<T>, gradient: T): void => {
    const before = node.gradient
    // Reshaping gives the node a handle of its own, as one gradient may go to several nodes.
    node.gradient = before === undefined ? reshape(gradient, shape(gradient)) : add(before, gradient)
    if (before !== undefined) release(before)
  }

  const retire = ({ value, gradient }: Node<T>): void => {
    release(value)
    if (gradient !== undefined) release(gradient)
  }

  const record: Tape<T>['record'] = (value, inputs, pull) => {
    if (!recording || !inputs.some(({ tracked }) => tracked)) return untracked(value)
    const node: Node<T> = { value, tracked: true }
    steps.push(() => {
      const upstream = node.gradient
      if (upstream !== undefined) {
        scope(() => {
          pull(upstream).forEach((gradient, at) => {
            if (gradient !== undefined && inputs[at].tracked) accumulate(inputs[at], gradient)
          })
          return inputs.flatMap(({ gradient }) => (gradient === undefined ? [] : [gradient]))
        })
      }
      retire(node)
    })
    return node
  }

  const unrecordedScope: Tape<T>['scope'] = (compute) =>
    scope(() => compute().map(({ value }) => reshape(value, shape(value)))).map(untracked)

  const recomputed: Tape<T>['recomputed'] = (compute) => {
    if (!recording) return unrecordedScope(compute)
    recording = false
    const outputs = unrecordedScope(compute).map(({ value }): Node<T> => ({ value, tracked: true }))
    recording = true
    // The second run records its steps on top of the tape, so they are the next to be unwound.
    steps.push(() =>
      compute().forEach((twin, at) => {
        const { gradient } = outputs[at]
        if (gradient !== undefined && twin.tracked) accumulate(twin, gradient)
        retire(outputs[at])
      }),
    )
    return outputs
  }

  return {
    record,
    recomputed,
    scope: (compute) => (recording ? compute() : unrecordedScope(compute)),
    backward: (output, upstream) => {
      accumulate(output, upstream)
      while (steps.length > 0) steps.pop()?.()
    },
  }
}
