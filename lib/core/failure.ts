// Inside lib a function returns its value or calls `fail`. Each entry point turns that into an `Outcome`, once.
import type { Either } from 'fp-ts/lib/Either.js'
import type { FailureTag } from './failure-tags.js'
import type { Origin } from './model.js'

export type { FailureTag }

/** Why a call was refused: a tag for programs, and one plain sentence for people. Your own methods choose their tags. */
export interface Failure<Tag extends string = FailureTag> {
  readonly _tag: Tag
  readonly message: string
  /** Where the fault lies, as in `examples["cat"][2]`. */
  readonly field?: string
  /** The file at fault. */
  readonly path?: string
  /** The two sizes, when a size is the fault. */
  readonly expected?: number
  readonly found?: number
  /** With `NoModel`: the backbone that a classifier's file names and does not hold. */
  readonly origin?: Origin
  /** What the caller's own backbone threw, or the reason given for an abort. */
  readonly cause?: unknown
}

/** What a public call gives: `Right` with the value, or `Left` with the reason that there is none. */
export type Outcome<A, Tag extends string = FailureTag> = Either<Failure<Tag>, A>

/** A `Failure` as an exception, for callers who prefer `try` to `Either`. */
export class MetError extends Error {
  override readonly name = 'MetError'
  readonly failure: Failure<string>

  constructor(failure: Failure<string>) {
    super(failure.message)
    this.failure = failure
  }
}

/** The value of an outcome; throws a `MetError` if there is none. */
export const unwrap = <A>(outcome: Outcome<A, string>): A => {
  if (outcome instanceof Promise) throw new TypeError('expected a result, not a promise of one: write unwrap(await …)')
  if (outcome._tag === 'Left') throw new MetError(outcome.left)
  return outcome.right
}

/** Refuses from any depth, with any fields that say where the fault lies. */
export const fail = (_tag: FailureTag, message: string, fields?: object): never => {
  throw new MetError({ _tag, message, ...fields })
}

/** A refusal as a value, for a method's `check`. */
export const refuse = (_tag: FailureTag, message: string, fields?: object): Outcome<never> => ({
  _tag: 'Left',
  left: { _tag, message, ...fields },
})

/** The failure that was thrown, if it is one: any other exception is a bug, and passes. */
export const failureOf = (error: unknown): Failure => {
  if (error instanceof MetError) return error.failure as Failure
  throw error
}

export const attempt = <A>(work: () => A): Outcome<A> => {
  try {
    return { _tag: 'Right', right: work() }
  } catch (error) {
    return { _tag: 'Left', left: failureOf(error) }
  }
}

export const attemptAsync = async <A>(work: () => Promise<A>): Promise<Outcome<A>> => {
  try {
    return { _tag: 'Right', right: await work() }
  } catch (error) {
    return { _tag: 'Left', left: failureOf(error) }
  }
}

/** The value, or nothing where it would be refused. */
export const ifAccepted = <A>(work: () => A): A | undefined => {
  const outcome = attempt(work)
  return outcome._tag === 'Right' ? outcome.right : undefined
}
