// Episodes go out, and the scores that another program gave them come back to be measured like any method's.
import * as v from 'valibot'
import type { Annotations, Catalogue } from '../../core/dataset.js'
import type { Episode } from '../../core/episode.js'
import { fail } from '../../core/failure.js'
import { LIMITS } from '../../core/limits.js'
import { quoted, within } from '../../core/messages.js'
import type { Model } from '../../core/model.js'
import { conform, conformJson, Finite, Natural } from '../../core/schema.js'
import { namedAs } from '../../data/layouts/split-folders.js'
import { textOf } from '../../data/tables/table.js'
import { readHashed, sha256, writeAtomically } from '../../node/files.js'
import { sharableNames } from '../paths.js'
import { faultIn } from './predict.js'
import { checkExport, trialsOf, type ProtocolOptions } from './protocol.js'
import type { Described } from './record.js'
import { episodesOf, observed, type Observed, type Trial } from './trial.js'

export interface ExportedEpisodes {
  readonly format: number
  /** The name of each item, such as a picture's path. Episodes number them from 0. */
  readonly items: readonly string[]
  /** An `id` is made from the episode's items and classes. `classes` names the known ones, in label order. */
  readonly episodes: readonly (Pick<Episode, 'support' | 'supportLabels' | 'queries' | 'queryLabels'> & {
    readonly id: string
    readonly shots: number
    readonly classes: readonly string[]
  })[]
}

export interface Scores {
  /** Whether a query's score depends on the other queries. Tables mark such a method. */
  readonly transductive?: boolean
  /** For each query its nearest label, and a score that is higher for unknown. */
  readonly episodes: readonly ({ readonly id: string } & Readonly<Record<'nearest' | 'scores', readonly number[]>>)[]
}

const EPISODES_FORMAT = 1

const idOf = ({ catalogue, protocol }: Trial, episode: Episode, index: number): string => {
  const names = [...episode.knownClasses, ...episode.unknownClasses].map((label) => catalogue.classes[label])
  const hash = sha256(JSON.stringify([names, episode.support, episode.queries]))
  return `${protocol.shots}shot-${index}-${hash.slice(0, 12)}`
}

const everyEpisode = (trial: Trial): Episode[] => episodesOf(trial, [0, trial.episodes])

export const exportEpisodes = async (
  given: Catalogue & Annotations,
  options: ProtocolOptions & { readonly out?: string; readonly model?: Model } = {},
): Promise<ExportedEpisodes> => {
  const { split = given.split, model } = options
  const dataset = namedAs(given, split)
  const trials = trialsOf(dataset, { ...options, split }, model && [model])
  checkExport(trials, 1)
  const episodes = trials.flatMap((trial) =>
    everyEpisode(trial).map((episode, index) => {
      const { support, supportLabels, queries, queryLabels, knownClasses } = episode
      const [id, classes] = [idOf(trial, episode, index), knownClasses.map((label) => dataset.classes[label])]
      return { id, shots: trial.protocol.shots, classes, support, supportLabels, queries, queryLabels }
    }),
  )
  const exported = { format: EPISODES_FORMAT, items: sharableNames(dataset.names), episodes }
  if (options.out !== undefined) await writeAtomically(options.out, `${JSON.stringify(exported)}\n`)
  return exported
}

/** A method that ran elsewhere, on the episodes of `exportEpisodes`. */
export interface Imported {
  readonly label: string
  /** The scores, or the path of a JSON file of them. */
  readonly scores: Scores | string
}

const ScoresSchema = v.object({
  transductive: v.optional(v.boolean()),
  episodes: v.array(v.object({ id: v.string(), nearest: v.array(Natural), scores: v.array(Finite) })),
})

const decodeScores = (bytes: Uint8Array): Scores => {
  const text = textOf(bytes)
  // Python writes these, though JSON has no such numbers.
  const [, notFinite] = /[[,]\s*(NaN|-?Infinity)\s*[,\]]/.exec(text) ?? []
  if (notFinite !== undefined) fail('NotFinite', `it holds ${notFinite}, and every score must be finite`)
  return conformJson('BadData', 'the file of scores', ScoresSchema, text)
}

const outcomesOf = ({ episodes: scored }: Scores, trials: readonly Trial[]): Observed[][] => {
  const byId = new Map(scored.map((answer) => [answer.id, answer]))
  const twice = scored.find((answer) => byId.get(answer.id) !== answer)
  if (twice) fail('BadData', `the episode ${quoted(twice.id)} is scored twice`)
  return trials.map((trial) =>
    everyEpisode(trial).map((episode, index) => {
      const id = idOf(trial, episode, index)
      const remedy =
        'score every episode, and evaluate with the data, split, seed and sizes that they were exported with'
      const answer = byId.get(id) ?? fail('BadData', `there are no scores for the episode ${id}: ${remedy}`)
      const prediction = { nearest: answer.nearest, scores: Float64Array.from(answer.scores), details: {} }
      const fault = faultIn(episode, prediction)
      if (fault) fail('BadData', `the episode ${id} has ${fault}`)
      return observed(episode, prediction)
    }),
  )
}

/** The outcome of every episode, as [trial][episode]. Episodes that the trials do not hold are passed over. */
export const importScores = async (
  { label, scores: given }: Imported,
  trials: readonly Trial[],
): Promise<{ readonly described: Described; readonly outcomes: Observed[][] }> => {
  const file = typeof given === 'string' ? { path: given, ...(await readHashed(given, LIMITS.textBytes)) } : undefined
  const place = file?.path ?? label
  const scores = within(place, () =>
    file ? decodeScores(file.bytes) : conform('BadData', 'the scores', ScoresSchema, given),
  )
  const imported = { path: file?.path ?? '', sha256: file?.sha256 ?? sha256(JSON.stringify(scores)) }
  const described = { method: 'imported', label, transductive: scores.transductive ?? false, imported, settings: {} }
  return { described, outcomes: within(place, () => outcomesOf(scores, trials)) }
}
