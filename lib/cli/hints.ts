import type { Failure } from '../core/failure.js'

type Fault = Failure<string> & Partial<Record<'method' | 'preset', string>>

const train = ({ method, preset }: Fault): string =>
  `run \`met train DATA${method ? ` --method ${method}` : ''}${preset ? ` --preset ${preset}` : ''} --out FILE\``

const SKIP_BAD = '--skip-bad goes on without such pictures'
const RESULTS = 'results come from `met evaluate --out` and `met reproduce`'

/** The library's messages name no flags. These say which one mends a failure, by its tag and its field or command. */
const HINTS: Readonly<Record<string, string | typeof train | undefined>> = {
  ...{ 'BadPicture skipBad': SKIP_BAD, 'TooLarge skipBad': SKIP_BAD, 'Unreadable skipBad': SKIP_BAD },
  'AmbiguousData ignoreColumns': 'use --ignore-columns',
  'AmbiguousData labelColumn': 'use --label-column',
  'BadData labelColumn': 'use --label-column',
  'BadData report': RESULTS,
  'BadOptions from': 'give DATA, or --from FILE',
  'BadOptions methods': 'write label=method@model',
  'BadOptions opponents': 'give --model, --groups or --hierarchy, or ask for --opponents random',
  NoBackbone: 'give one with --model',
  'NoModel model': 'use --model with a folder that holds it',
  NoPreprocessing: 'use --image-size, --mean and --std',
  'NotFinite ignoreColumns': 'if the column is no feature, use --ignore-columns',
  'TooLittleData newClasses': '`met split` makes one; if only the names are the same, use --new-classes',
  'TooLittleData report': RESULTS,
  'TooLittleData split': '--part needs --split',
  Untrained: train,
  'WrongModel normalise': 'that is the flag --normalise',
  WrongPreset: train,
}

/** A failure's message, with the flag that would mend it. */
export const withHint = (failure: Fault, command?: string): string => {
  const { _tag, message, field } = failure
  const hint = HINTS[`${_tag} ${field ?? command}`] ?? HINTS[_tag]
  return hint === undefined ? message : `${message} (${typeof hint === 'string' ? hint : hint(failure)})`
}
