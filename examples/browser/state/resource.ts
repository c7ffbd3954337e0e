// Asynchronous work as signals.
import { computed, effect, signal, untracked, type ReadonlySignal } from '@preact/signals'
import { messageOf } from './notice.js'

const unfinished = signal(0)

export const isBusy = computed(() => unfinished.value > 0)

/** Marks the page as busy until `work` ends. */
export const busyWith = async <A>(work: () => Promise<A>): Promise<A> => {
  unfinished.value = unfinished.peek() + 1
  try {
    return await untracked(work)
  } finally {
    unfinished.value--
  }
}

/** Plain data that counts as changed only when its contents have. */
export const stable = <A>(read: () => A): ReadonlySignal<A> => {
  const text = computed(() => JSON.stringify(read()))
  return computed(() => JSON.parse(text.value) as A)
}

export type Job<A> = () => Promise<A>

export interface Resource<A> {
  /** The result of the job that is wanted now, and never that of an earlier one. */
  readonly value: ReadonlySignal<A | undefined>
  readonly error: ReadonlySignal<string | undefined>
  /** The result of the last job to end, to show in the meantime where that misleads nobody. */
  readonly last: ReadonlySignal<A | undefined>
}

/** Runs the job that `plan` gives, and again whenever a signal that it read changes. Jobs never pile up. */
export const resource = <A>(plan: () => Job<A> | undefined): Resource<A> => {
  const wanted = computed(plan)
  const ended = signal<{ readonly job?: Job<A>; readonly value?: A; readonly error?: string }>({})
  let isRunning = false
  const catchUp = async (): Promise<void> => {
    isRunning = true
    while (wanted.value !== undefined && wanted.value !== ended.value.job) {
      const job = wanted.value
      ended.value = await job().then(
        (value) => ({ job, value }),
        (error: unknown) => ({ job, error: messageOf(error) }),
      )
    }
    isRunning = false
  }
  effect(() => void (wanted.value && !isRunning && busyWith(catchUp)))
  const current = computed(() => (ended.value.job === wanted.value ? ended.value : {}))
  return {
    value: computed(() => current.value.value),
    error: computed(() => current.value.error),
    last: computed(() => ended.value.value),
  }
}
