import * as v from 'valibot'
import { fail, type FailureTag } from './failure.js'
import { failingAs, quoted } from './messages.js'

export const Natural = v.pipe(v.number(), v.safeInteger(), v.minValue(0))
export const Finite = v.pipe(v.number(), v.finite())

/** The value, if it fits the schema; else a refusal that names the first field that does not. */
export const conform = <A>(tag: FailureTag, what: string, schema: v.GenericSchema<unknown, A>, value: unknown): A => {
  const parsed = v.safeParse(schema, value, { abortEarly: true })
  if (parsed.success) return parsed.output
  const [issue] = parsed.issues
  const field = v.getDotPath(issue)
  const reason = issue.message.slice(0, 160).replace(/\s+/g, ' ')
  return fail(tag, `${what} is not valid${field === null ? '' : ` at ${quoted(field)}`} (${reason})`)
}

export const conformJson = <A>(tag: FailureTag, what: string, schema: v.GenericSchema<unknown, A>, text: string): A =>
  conform(
    tag,
    what,
    schema,
    failingAs(tag, `${what} is not JSON`, (): unknown => JSON.parse(text)),
  )
