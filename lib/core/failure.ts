import type { Either } from 'fp-ts/lib/Either.js'
import type { FailureTag } from './failure-tags.js'
import type { Origin } from './model.js'

export type { FailureTag }

/** Why input was refused: a tag for programs, and one plain sentence for people. Your own methods choose their tags. */
export interface Failure<Tag extends string = string> {
  readonly _tag: Tag
  readonly message: string
}

/** A failure of the library's own. Its tags are a closed set, so a misspelt one does not compile. */
export interface MetFailure extends Failure<FailureTag> {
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

/** A value, or the reason that there is none. */
export type Result<A, F extends Failure = Failure> = Either<F, A>

/** What the library's calls give: `Right` with the value, or `Left` with a `MetFailure`. */
export type Outcome<A> = Result<A, MetFailure>

/** As `MetFailure`, with any tag: for your own functions, which may pass on the library's failures and add theirs. */
export interface ClassifierFailure extends Omit<MetFailure, '_tag'>, Failure {}

export type AnyOutcome<A> = Result<A, ClassifierFailure>

/** A refusal, with any fields that say where the fault lies. */
export const refuse = <Tag extends FailureTag, Fields extends object = object>(
  _tag: Tag,
  message: string,
  fields?: Fields,
): Result<never, Failure<Tag> & Fields> => ({ _tag: 'Left', left: Object.assign({ _tag, message }, fields) })

/** A `Failure` as an exception, for callers who prefer `try` to `Either`. */
export class MetError extends Error {
  override readonly name = 'MetError'
  readonly failure: Failure

  constructor(failure: Failure) {
    super(failure.message)
    this.failure = failure
  }
}

/** The value of a result; throws a `MetError` if there is none. */
export const unwrap = <A>(result: Result<A>): A => {
  if (result instanceof Promise) throw new TypeError('expected a result, not a promise of one: write unwrap(await …)')
  if (result._tag === 'Left') throw new MetError(result.left)
  return result.right
}

/** Refuses from any depth. `attempt`, at the boundary, turns this into an `Outcome`. */
export const fail = (_tag: FailureTag, message: string, fields?: object): never => {
  throw new MetError({ _tag, message, ...fields })
}

/** The failure that was thrown, if it is one: any other exception is a bug, and passes. */
export const refusalOf = (error: unknown): Outcome<never> => {
  if (error instanceof MetError) return { _tag: 'Left', left: error.failure as MetFailure }
  throw error
}

const accept = <A>(right: A): Outcome<A> => ({ _tag: 'Right', right })

export const attempt = <A>(work: () => A): Outcome<A> => {
  try {
    return accept(work())
  } catch (error) {
    return refusalOf(error)
  }
}

export const attemptAsync = async <A>(work: () => Promise<A>): Promise<Outcome<A>> => {
  try {
    return accept(await work())
  } catch (error) {
    return refusalOf(error)
  }
}
