// Episodes go out, and the scores that another program gave them come back to be measured like any method's.
import type { Catalogue } from '../../core/dataset.js'
import type { Episode } from '../../core/episode.js'
import { fail } from '../../core/failure.js'
import { LIMITS } from '../../core/limits.js'
import { quoted, within } from '../../core/messages.js'
import { outcomeOf } from '../evaluation/outcome.js'
import { faultIn } from '../evaluation/predict.js'
import type { Source } from '../evaluation/record.js'
import { episodesOf, type Observed, type Trial } from '../evaluation/trial.js'
import {
  conformScores,
  decodeScores,
  EPISODES_FORMAT,
  type ExportedEpisodes,
  type Scores,
} from '../evaluation/exchange-file.js'
import { namedAs } from '../../data/layouts/split-folders.js'
import { readHashed, sha256, writeAtomically } from '../../node/files.js'
import { checkExport, trialsOf, type ProtocolOptions } from './protocol.js'

const idOf = ({ catalogue, protocol }: Trial, episode: Episode, index: number): string => {
  const names = [...episode.knownClasses, ...episode.unknownClasses].map((label) => catalogue.classes[label])
  const hash = sha256(JSON.stringify([names, episode.support, episode.queries]))
  return `${protocol.shots}shot-${index}-${hash.slice(0, 12)}`
}

const everyEpisode = (trial: Trial): Episode[] => episodesOf(trial, [0, trial.episodes])

/** The episodes that `evaluateMethods` draws under the same options. They are written as JSON if `out` names a file. */
export const exportEpisodes = async (
  given: Catalogue,
  options: ProtocolOptions & { readonly out?: string } = {},
): Promise<ExportedEpisodes> => {
  const dataset = namedAs(given, options.split)
  const trials = trialsOf(dataset, options)
  checkExport(trials, 1)
  const episodes = trials.flatMap((trial) =>
    everyEpisode(trial).map((episode, index) => {
      const { support, supportLabels, queries, queryLabels, knownClasses } = episode
      const [id, classes] = [idOf(trial, episode, index), knownClasses.map((label) => dataset.classes[label])]
      return { id, shots: trial.protocol.shots, classes, support, supportLabels, queries, queryLabels }
    }),
  )
  const exported = { format: EPISODES_FORMAT, items: dataset.names, episodes }
  if (options.out !== undefined) await writeAtomically(options.out, `${JSON.stringify(exported)}\n`)
  return exported
}

/** A method that ran elsewhere, on the episodes of `exportEpisodes`. */
export interface Imported {
  readonly label: string
  /** The scores, or the path of a JSON file of them. */
  readonly scores: Scores | string
}

const outcomesOf = ({ episodes: scored }: Scores, trials: readonly Trial[]): Observed[][] => {
  const byId = new Map(scored.map((answer) => [answer.id, answer]))
  const twice = scored.find((answer) => byId.get(answer.id) !== answer)
  if (twice) fail('BadScores', `the episode ${quoted(twice.id)} is scored twice`)
  return trials.map((trial) =>
    everyEpisode(trial).map((episode, index) => {
      const id = idOf(trial, episode, index)
      const remedy =
        'score every episode, and evaluate with the data, split, seed and sizes that they were exported with'
      const answer = byId.get(id) ?? fail('BadScores', `there are no scores for the episode ${id}: ${remedy}`)
      const prediction = { nearest: answer.nearest, scores: Float64Array.from(answer.scores), details: {} }
      const fault = faultIn(episode, prediction)
      if (fault) fail('BadScores', `the episode ${id} has ${fault}`)
      return { ...outcomeOf(episode, prediction), prediction }
    }),
  )
}

/** The outcome of every episode, as [trial][episode]. Episodes that the trials do not hold are passed over. */
export const importScores = async (
  { label, scores: given }: Imported,
  trials: readonly Trial[],
): Promise<{ readonly source: Source; readonly transductive: boolean; readonly outcomes: Observed[][] }> => {
  const file = typeof given === 'string' ? { path: given, ...(await readHashed(given, LIMITS.textBytes)) } : undefined
  const place = file?.path ?? label
  const scores = within(place, () => (file ? decodeScores(file.bytes) : conformScores(given)))
  return {
    source: { path: file?.path ?? '', sha256: file?.sha256 ?? sha256(JSON.stringify(scores)) },
    transductive: scores.transductive ?? false,
    outcomes: within(place, () => outcomesOf(scores, trials)),
  }
}
