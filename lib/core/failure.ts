import type { Either } from 'fp-ts/lib/Either.js'

/** Why input was refused: a tag for programs, and one plain sentence for people. Some tags carry more fields. */
export interface Failure<Tag extends string = string> {
  readonly _tag: Tag
  readonly message: string
}

/** A value, or the reason that there is none. */
export type Result<A, F extends Failure = Failure> = Either<F, A>

/** A refusal, with any fields that say where the fault lies. */
export const refuse = <Tag extends string, Fields extends object = object>(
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

/** Refuses from any depth. `attempt`, at the boundary, turns this into a `Result`. */
export const fail = (_tag: string, message: string, fields?: object): never => {
  throw new MetError({ _tag, message, ...fields })
}

const refusalOf = (error: unknown): Result<never> => {
  if (error instanceof MetError) return { _tag: 'Left', left: error.failure }
  throw error
}

const accept = <A>(right: A): Result<A> => ({ _tag: 'Right', right })

/** Catches refusals only: any other exception is a bug, and passes. */
export const attempt = <A>(work: () => A): Result<A> => {
  try {
    return accept(work())
  } catch (error) {
    return refusalOf(error)
  }
}

export const attemptAsync = async <A>(work: () => Promise<A>): Promise<Result<A>> => {
  try {
    return accept(await work())
  } catch (error) {
    return refusalOf(error)
  }
}
