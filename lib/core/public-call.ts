// The one conversion between lib, which raises its failures, and its callers, who are given outcomes.
import { attempt, attemptAsync, type Outcome } from './failure.js'
import { stopIfAborted, type Watch } from './progress.js'

export const asOutcome =
  <Given extends readonly unknown[], A>(call: (...given: Given) => A) =>
  (...given: Given): Outcome<A> =>
    attempt(() => call(...given))

/** If an argument has a `signal`, whatever an abort makes the work throw becomes the failure `Aborted`. */
export const asOutcomeAsync =
  <Given extends readonly unknown[], A>(call: (...given: Given) => Promise<A>) =>
  (...given: Given): Promise<Outcome<A>> =>
    attemptAsync(async () => {
      const watch = (given as readonly (Watch | undefined)[]).find((one) => one?.signal instanceof AbortSignal) ?? {}
      stopIfAborted(watch)
      try {
        return await call(...given)
      } catch (error) {
        stopIfAborted(watch)
        throw error
      }
    })
