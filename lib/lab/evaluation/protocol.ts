import { withoutAbsent } from '../../core/collections.js'
import type { Catalogue, Part, Split } from '../../core/dataset.js'
import { fail } from '../../core/failure.js'
import { checkLimit } from '../../core/limits.js'
import { NO_MODEL, type Model } from '../../core/model.js'
import type { Watch } from '../../core/progress.js'
import { checkSetting, choice } from '../../core/settings.js'
import { listed } from '../../core/wording.js'
import type { Protocol } from '../../data/episodes.js'
import { classPool, withFreshOpponents } from '../../data/pool.js'
import { seenBy } from '../seen.js'
import { checkTrial, type Trial } from './trial.js'

/** What is left out is as in the paper: 1,000 episodes of 5 + 5 test classes with 15 queries each, at 1 and 5 shots. */
export interface ProtocolOptions extends Partial<Omit<Protocol, 'shots'>> {
  /** The data's own, unless given. With none, every class that the models have not seen is a test class. */
  readonly split?: Split
  readonly part?: Part
  /** `any` lets every class play known or unknown, whatever the split says. */
  readonly roles?: 'fixed' | 'any'
  readonly shots?: readonly number[]
  readonly episodes?: number
  readonly seed?: number
  /** Says that these are other classes than the models were trained on, even where they have the same names. */
  readonly newClasses?: boolean
}

export const PAPER_PROTOCOL = { shots: [1, 5], episodes: 1000, ways: 5, unknownWays: 5, queries: 15 }

const MOST_EPISODES = 1_000_000
const MOST_EXPORTED_QUERIES = 3_000_000

export const protocolOf = (options: ProtocolOptions): Required<Omit<ProtocolOptions, 'split' | 'newClasses'>> => ({
  ...PAPER_PROTOCOL,
  ...{ part: 'test', roles: 'fixed', seed: 0 },
  ...withoutAbsent(options),
})

/** The split with each class that a model has seen moved to the part in which it did, so that it is no test class. */
export const withoutSeen = (split: Split, models: readonly Model[]): Split => {
  const seen = models.flatMap((model) => seenBy(model) ?? [])
  const [train, val] = (['train', 'val'] as const).map((part) => new Set(seen.flatMap((classes) => classes[part])))
  return split.map((entry) => ({
    ...entry,
    part: entry.part === 'train' || train.has(entry.name) ? 'train' : val.has(entry.name) ? 'val' : entry.part,
  }))
}

/** One trial for each number of shots, on classes that are new to all the `models` that will meet it. */
export const trialsOf = (
  { classes, labels, madeBy }: Catalogue & { readonly madeBy?: string },
  options: ProtocolOptions & Watch,
  models: readonly Model[] = [],
): Trial[] => {
  const { part, roles, seed, shots, episodes, ways, unknownWays, queries } = protocolOf(options)
  checkSetting({ roles: choice('fixed', ['fixed', 'any']) }, 'roles', roles)
  if (shots.length === 0) fail('BadOptions', 'there is no number of shots to measure', { field: 'shots' })
  checkLimit('the number of episodes', episodes, MOST_EPISODES)
  const given = options.split ?? classes.map((name) => ({ name, part: 'test' as const }))
  const split = options.newClasses ? given : withoutSeen(given, [...models, { ...NO_MODEL, madeBy }])
  const seen = given.filter((entry, at) => entry.part === part && split[at].part !== part).map(({ name }) => name)
  const left = split.filter((entry) => entry.part === part).length
  if (seen.length > 0) {
    const fault = `the model was trained or validated on ${seen.length} of the ${part} classes (${listed(seen)})`
    const remedy = 'give other classes, or train and evaluate with one split'
    if (left < ways + unknownWays)
      fail('TooLittleData', `${fault}, which leaves ${left}: ${remedy}`, { field: 'newClasses' })
    options.onWarning?.({ _tag: 'LeftOut', message: `${fault}, so only the other ${left} are used`, labels: seen })
  }
  if (options.split === undefined && left === 0)
    fail('TooLittleData', `there are no ${part} classes: without a split, every class is a test class`, {
      field: 'split',
    })
  const catalogue = { classes, labels }
  const fixed = classPool(catalogue, split, part)
  const pool = roles === 'fixed' ? fixed : withFreshOpponents(fixed)
  return [...new Set(shots)].map((K) =>
    checkTrial({ catalogue, pool, protocol: { ways, shots: K, queries, unknownWays }, seed, episodes }),
  )
}

export const queriesIn = (trials: readonly Trial[]): number =>
  trials.reduce((sum, { episodes, protocol: p }) => sum + episodes * (p.ways + p.unknownWays) * p.queries, 0)

/** Refuses to write the trials' queries this many times over, if they are too many. */
export const checkExport = (trials: readonly Trial[], times: number): void =>
  checkLimit('the number of queries to export', times * queriesIn(trials), MOST_EXPORTED_QUERIES)
