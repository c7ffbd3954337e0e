import { withoutAbsent } from '../../core/collections.js'
import type { Catalogue, Part, Split } from '../../core/dataset.js'
import { fail } from '../../core/failure.js'
import { checkLimit } from '../../core/limits.js'
import { checkSetting, choice } from '../../core/settings.js'
import type { Protocol } from '../../data/episodes.js'
import { classPool, withFreshOpponents } from '../../data/pool.js'
import { checkTrial, type Trial } from '../evaluation/trial.js'

/** What is left out is as in the paper: 1,000 episodes of 5 + 5 test classes with 15 queries each, at 1 and 5 shots. */
export interface ProtocolOptions extends Partial<Omit<Protocol, 'shots'>> {
  /** Without one, every class is a test class. */
  readonly split?: Split
  readonly part?: Part
  /** `any` lets every class play known or unknown, whatever the split says. */
  readonly roles?: 'fixed' | 'any'
  readonly shots?: readonly number[]
  readonly episodes?: number
  readonly seed?: number
}

export const PAPER_PROTOCOL = { shots: [1, 5], episodes: 1000, ways: 5, unknownWays: 5, queries: 15 }

const MOST_EPISODES = 1_000_000
const MOST_EXPORTED_QUERIES = 3_000_000

export const protocolOf = (options: ProtocolOptions): Required<Omit<ProtocolOptions, 'split'>> => ({
  ...PAPER_PROTOCOL,
  ...{ part: 'test', roles: 'fixed', seed: 0 },
  ...withoutAbsent(options),
})

/** One trial for each number of shots. */
export const trialsOf = ({ classes, labels }: Catalogue, options: ProtocolOptions): Trial[] => {
  const { part, roles, seed, shots, episodes, ways, unknownWays, queries } = protocolOf(options)
  checkSetting({ roles: choice('fixed', ['fixed', 'any']) }, 'roles', roles)
  if (shots.length === 0) fail('BadOptions', 'there is no number of shots to measure', { field: 'shots' })
  checkLimit('the number of episodes', episodes, MOST_EPISODES)
  if (options.split === undefined && part !== 'test')
    fail('EmptyPart', `there are no ${part} classes: without a split, every class is a test class`, { field: 'split' })
  const catalogue = { classes, labels }
  const fixed = classPool(catalogue, options.split, part)
  const pool = roles === 'fixed' ? fixed : withFreshOpponents(fixed)
  return [...new Set(shots)].map((K) =>
    checkTrial({ catalogue, pool, protocol: { ways, shots: K, queries, unknownWays }, seed, episodes }),
  )
}

/** Refuses to write the trials' queries this many times over, if they are too many. */
export const checkExport = (trials: readonly Trial[], times: number): void => {
  const queries = trials.reduce(
    (sum, { episodes, protocol: p }) => sum + episodes * (p.ways + p.unknownWays) * p.queries,
    0,
  )
  checkLimit('the number of queries to export', times * queries, MOST_EXPORTED_QUERIES)
}
