// The two JSON files by which a program in any language meets the same episodes as the built-in methods.
import * as v from 'valibot'
import { fail } from '../../core/failure.js'
import { conform, conformJson, Finite, Natural } from '../../core/schema.js'
import { textOf } from '../../data/tables/table.js'

export const EPISODES_FORMAT = 1

/** One episode. Items are numbered from 0, in the data set's order. */
export interface ExportedEpisode {
  /** Made from the episode's items and classes, so that scores cannot be taken for those of another. */
  readonly id: string
  readonly shots: number
  /** The names of the known classes, in label order. */
  readonly classes: readonly string[]
  readonly support: readonly number[]
  readonly supportLabels: readonly number[]
  readonly queries: readonly number[]
  /** The answers, with −1 for unknown. */
  readonly queryLabels: readonly number[]
}

export interface ExportedEpisodes {
  readonly format: number
  /** The name of each item, such as a picture's path. */
  readonly items: readonly string[]
  readonly episodes: readonly ExportedEpisode[]
}

/** A method's answer to one episode: for each query its nearest label, and a score that is higher for unknown. */
export interface ScoredEpisode {
  readonly id: string
  readonly nearest: readonly number[]
  readonly scores: readonly number[]
}

export interface Scores {
  /** Whether a query's score depends on the other queries. Tables mark such a method. */
  readonly transductive?: boolean
  readonly episodes: readonly ScoredEpisode[]
}

const ScoresSchema = v.object({
  transductive: v.optional(v.boolean()),
  episodes: v.array(v.object({ id: v.string(), nearest: v.array(Natural), scores: v.array(Finite) })),
})

export const conformScores = (scores: unknown): Scores => conform('BadScores', 'the scores', ScoresSchema, scores)

export const decodeScores = (bytes: Uint8Array): Scores => {
  const text = textOf(bytes)
  // Python writes these, though JSON has no such numbers.
  const [, notFinite] = /[[,]\s*(NaN|-?Infinity)\s*[,\]]/.exec(text) ?? []
  if (notFinite !== undefined) fail('NotFinite', `it holds ${notFinite}, and every score must be finite`)
  return conformJson('BadScores', 'the file of scores', ScoresSchema, text)
}
