// The paper's Figure 11: the first episode's unknown queries that the methods, on average, rank lowest.
import { basename } from 'node:path'
import { meanOf, range } from '../../core/collections.js'
import type { ImageSet } from '../../core/dataset.js'
import { fail } from '../../core/failure.js'
import { namedAs } from '../../data/layouts/split-folders.js'
import { openDataset } from '../../node/data/dataset.js'
import { shotsOf, shownAt, type Study } from './findings.js'
import { listing, without } from './focus.js'

const MOST_QUERIES = 8

export interface Hardest {
  readonly methods: readonly string[]
  readonly caption: string
  /** Each has its rank under each method, and its picture as a `data:` URL if that was found. */
  readonly queries: readonly { item: number; class: string; ranks: readonly number[]; file?: string; url?: string }[]
}

export const hardestOf = (study: Study): Hardest => {
  const measured = shownAt(study, shotsOf(study)[0])
  const { result: first } = measured.find(({ label }) => label === study.reference) ?? measured[0]
  const shown = measured.filter(({ result }) => result.episodesSha256 === first.episodesSha256)
  const { items, classes, unknown, knownClasses } = first.breakdown.sample
  const ranksOf = (query: number): number[] =>
    shown.map(({ result }) => 1 + result.breakdown.sample.scores.filter((score, _, all) => score > all[query]).length)
  const candidates = range(items.length)
    .filter((query) => unknown[query])
    .map((query) => ({ item: items[query], class: classes[query], ranks: ranksOf(query) }))
  return {
    methods: shown.map(({ name }) => name),
    caption: [
      `The first ${first.shots}-shot episode's unknown queries that look most like its known classes`,
      `(${knownClasses.join(', ')}), with their rank among its ${items.length} queries.`,
      `1 is the most unknown; a perfect method ranks them all within ${candidates.length}.`,
      ...listing('Not measured on that episode', without(study.comparison, shown)),
    ].join(' '),
    queries: candidates.sort((a, b) => meanOf(b.ranks) - meanOf(a.ranks)).slice(0, MOST_QUERIES),
  }
}

const THUMBNAIL = { size: 72, mean: [0, 0, 0], std: [1, 1, 1] }

/** The same with their pictures, if `folder` still holds the data that they were measured on. */
export const withPictures = async (hardest: Hardest, folder: string): Promise<Hardest> => {
  const classes = hardest.queries.map((query) => ({ name: query.class }))
  const open = async (skipBad: boolean): Promise<ImageSet | false> => {
    const found = namedAs(await openDataset(folder, { skipBad }), classes)
    const isSame = hardest.queries.every((query) => found.classes[found.labels[query.item]] === query.class)
    return found.kind === 'images' && isSame && found
  }
  // A study that left out bad pictures numbered the others without them. Finding those decodes every picture.
  const dataset = (await open(false)) || (await open(true))
  if (!dataset) return fail('BadData', `${folder} does not hold the pictures that were evaluated`)
  const queries = hardest.queries.map(async (query) => {
    // Reading the pixels has already refused if sharp is absent.
    const pixels = await dataset.pixels([query.item], THUMBNAIL)
    const { default: sharp } = await import('sharp')
    const png = sharp(pixels, { raw: { width: THUMBNAIL.size, height: THUMBNAIL.size, channels: 3 } }).png()
    const url = `data:image/png;base64,${(await png.toBuffer()).toString('base64')}`
    return { ...query, file: basename(dataset.names[query.item]), url }
  })
  return { ...hardest, queries: await Promise.all(queries) }
}
