import type { Failure, FailureTag } from '../core/failure.js'

/** The library's messages know nothing of flags. These say which one mends a failure, by its tag or its tag and field. */
const HINTS: Readonly<Partial<Record<FailureTag | `${FailureTag} ${string}`, string>>> = {
  NoBackbone: 'give one with --model',
  NoPreprocessing: 'use --image-size, --mean and --std',
}

/** A failure's message, with the flag that would mend it. */
export const withHint = ({ _tag, message, field }: Failure & { readonly field?: string }): string => {
  const hint = HINTS[`${_tag} ${field}` as FailureTag] ?? HINTS[_tag as FailureTag]
  return hint === undefined ? message : `${message} (${hint})`
}
