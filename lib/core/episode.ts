/** The label of a query that belongs to none of an episode's classes. */
export const UNKNOWN = -1

/** One open-set task, as row numbers in a table of features or images. Labels run from 0 to `ways` − 1. */
export interface Episode {
  readonly ways: number
  readonly support: readonly number[]
  readonly supportLabels: readonly number[]
  readonly queries: readonly number[]
  readonly queryLabels: readonly number[]
  /** The data set's number for each known class, in label order, and for each unknown class. */
  readonly knownClasses: readonly number[]
  readonly unknownClasses: readonly number[]
}

/** The positions of the known and of the unknown queries, and the known ones' labels. */
export const partitionQueries = (
  queryLabels: readonly number[],
): { readonly known: number[]; readonly unknown: number[]; readonly labels: number[] } => {
  const positions = [...queryLabels.keys()]
  const known = positions.filter((at) => queryLabels[at] !== UNKNOWN)
  const unknown = positions.filter((at) => queryLabels[at] === UNKNOWN)
  return { known, unknown, labels: known.map((at) => queryLabels[at]) }
}

/** The rows that some episodes use, each once, and the same episodes renumbered for a table of just those rows. */
export const compactEpisodes = (
  episodes: readonly Episode[],
): { readonly rows: number[]; readonly episodes: Episode[] } => {
  const positions = new Map<number, number>()
  const renumber = (row: number): number => {
    const position = positions.get(row) ?? positions.size
    positions.set(row, position)
    return position
  }
  const renumbered = episodes.map((episode) => ({
    ...episode,
    support: episode.support.map(renumber),
    queries: episode.queries.map(renumber),
  }))
  return { rows: [...positions.keys()], episodes: renumbered }
}
