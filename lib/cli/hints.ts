import type { Failure, FailureTag } from '../core/failure.js'

type Fault = Failure<string> & Partial<Record<'field' | 'method' | 'preset', string>>

const train = ({ method, preset }: Fault): string =>
  `run \`met train DATA${method ? ` --method ${method}` : ''}${preset ? ` --preset ${preset}` : ''} --out FILE\``

const SKIP_BAD = '--skip-bad goes on without such pictures'

/** The library's messages know nothing of flags. These say which one mends a failure, by its tag or its tag and field. */
const HINTS: Readonly<Partial<Record<FailureTag | `${FailureTag} ${string}`, string | typeof train>>> = {
  ...{ MissingMean: train, MissingWeights: train, NeedsMaps: train, WrongPreset: train },
  ...{ 'BadPicture skipBad': SKIP_BAD, 'TooLarge skipBad': SKIP_BAD, 'Unreadable skipBad': SKIP_BAD },
  'AmbiguousData ignoreColumns': 'use --ignore-columns',
  'AmbiguousData labelColumn': 'use --label-column',
  'BadFeatures labelColumn': 'use --label-column',
  BadResults: 'results come from `met evaluate --out` and `met reproduce`',
  'BadTable labelColumn': 'use --label-column',
  'EmptyPart split': '--part needs --split',
  NoBackbone: 'give one with --model',
  'NoData from': 'give DATA, or --from FILE',
  'NoModel model': 'use --model with a folder that holds it',
  NoPreprocessing: 'use --image-size, --mean and --std',
  NoResults: 'make some with `met evaluate --out FILE` or `met reproduce`',
  NoRoute: 'give --model, --groups or --hierarchy, or ask for --opponents random',
  'NotFinite ignoreColumns': 'if the column is no feature, use --ignore-columns',
  RepeatedMethod: 'write label=method@model',
  'TooFewClasses newClasses': '`met split` makes one; if only the names are the same, use --new-classes',
  'WrongModel normalise': 'that is the flag --normalise',
}

/** A failure's message, with the flag that would mend it. */
export const withHint = (failure: Fault): string => {
  const { _tag, message, field } = failure
  const hint = HINTS[`${_tag} ${field}` as FailureTag] ?? HINTS[_tag as FailureTag]
  return hint === undefined ? message : `${message} (${typeof hint === 'string' ? hint : hint(failure)})`
}
