import { meanOf, range } from '../../core/collections.js'
import { listing, without } from './focus.js'
import { shotsOf, shownAt, type Study } from './findings.js'

/** An unknown query, with its rank among the episode's queries under each method. 1 is the most unknown. */
export interface HardQuery {
  readonly item: number
  readonly class: string
  readonly ranks: readonly number[]
}

export interface Hardest {
  readonly methods: readonly string[]
  readonly caption: string
  readonly hardest: readonly HardQuery[]
}

/** The paper's Figure 11: the first episode's unknown queries that the methods, on average, rank lowest. */
export const hardestOf = (study: Study, count = 8): Hardest => {
  const measured = shownAt(study, shotsOf(study)[0])
  const { result: first } = measured.find(({ label }) => label === study.reference) ?? measured[0]
  const shown = measured.filter(({ result }) => result.episodesSha256 === first.episodesSha256)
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
    caption: [
      `The first ${first.shots}-shot episode's unknown queries that look most like its known classes`,
      `(${knownClasses.join(', ')}), with their rank among its ${items.length} queries.`,
      `1 is the most unknown; a perfect method ranks them all within ${candidates.length}.`,
      ...listing('Not measured on that episode', without(study.comparison, shown)),
    ].join(' '),
    hardest: candidates.sort((a, b) => meanOf(b.ranks) - meanOf(a.ranks)).slice(0, count),
  }
}
