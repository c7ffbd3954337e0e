import { meanOf, range } from '../core/collections.js'
import { featured, shownAt, type Study } from './study.js'

/** An unknown query, with its rank among the episode's queries under each method. 1 is the most unknown. */
export interface HardQuery {
  readonly item: number
  readonly class: string
  readonly ranks: readonly number[]
}

export interface Hardest {
  readonly methods: readonly string[]
  readonly knownClasses: readonly string[]
  readonly queries: number
  readonly unknown: number
  readonly hardest: readonly HardQuery[]
}

/** The paper's Figure 11: the first episode's unknown queries that the methods, on average, rank lowest. */
export const hardestOf = (study: Study, count = 8): Hardest => {
  const [{ result: first }] = featured(study, 1)
  const shown = shownAt(study, first.shots).filter(({ result }) => result.episodesSha256 === first.episodesSha256)
  const { items, classes, unknown, knownClasses } = first.breakdown.sample
  const rankOf = (scores: readonly number[], query: number): number =>
    1 + scores.filter((score) => score > scores[query]).length
  const candidates = range(items.length)
    .filter((query) => unknown[query])
    .map((query) => ({
      item: items[query],
      class: classes[query],
      ranks: shown.map(({ result }) => rankOf(result.breakdown.sample.scores, query)),
    }))
  return {
    methods: shown.map(({ name }) => name),
    knownClasses,
    queries: items.length,
    unknown: candidates.length,
    hardest: candidates.sort((a, b) => meanOf(b.ranks) - meanOf(a.ranks)).slice(0, count),
  }
}
