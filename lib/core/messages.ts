import { fail, MetError, failureOf, type FailureTag } from './failure.js'

/** The first line of what a library threw. */
export const causeOf = (error: unknown): string =>
  (error instanceof Error ? error.message : String(error)).trim().split('\n')[0]

/** Calls a library that throws on bad input, and refuses with `problem` and the library's reason. */
export const failingAs = <A>(tag: FailureTag, problem: string, call: () => A): A => {
  try {
    return call()
  } catch (error) {
    if (error instanceof MetError) throw error
    return fail(tag, `${problem} (${causeOf(error)})`)
  }
}

/** Puts the place of a fault, such as a file's path, before its message. */
export const within = <A>(place: string, work: () => A): A => {
  const placed = (error: unknown): never => {
    const failure = failureOf(error)
    throw new MetError({ ...failure, message: `${place}: ${failure.message}` })
  }
  try {
    const result = work()
    return (result instanceof Promise ? result.catch(placed) : result) as A
  } catch (error) {
    return placed(error)
  }
}

/** Text from a file, short and on one line, for a message. */
export const quoted = (text: string): string => JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text)
