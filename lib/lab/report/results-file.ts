import * as v from 'valibot'
import { fail } from '../../core/failure.js'
import { PRESET_NAMES } from '../../core/model.js'
import { EVALUATION_FORMAT, type EvaluationRecord } from '../evaluation/record.js'
import { byMetric, METRIC_NAMES } from '../evaluation/summary.js'
import type { Curve } from './findings.js'
import { conform, conformJson, Finite, Natural } from '../../core/schema.js'
import { textOf } from '../../data/tables/table.js'

const Text = v.string()
const Optional = v.optional(Finite)
const Numbers = v.array(Finite)
const Estimate = v.object({ mean: Finite, interval: Finite })
const Source = v.object({ path: Text, sha256: Text })
const Role = v.picklist(['known', 'unknown'])
const Box = v.pipe(Numbers, v.length(5))

const Sample = v.pipe(
  v.object({
    items: v.array(Natural),
    classes: v.array(Text),
    unknown: v.array(v.boolean()),
    knownClasses: v.array(Text),
    scores: Numbers,
    points: v.optional(v.object({ queries: v.pipe(v.array(Numbers), v.nonEmpty()), prototypes: v.array(Numbers) })),
  }),
  v.check(
    ({ items, ...rest }) => [rest.classes, rest.unknown, rest.scores].every(({ length }) => length === items.length),
    'Expected one entry for each query',
  ),
)

const Breakdown = v.object({
  perEpisode: v.pipe(
    v.record(Text, Numbers),
    v.check(
      (series) => METRIC_NAMES.every((name) => series[name]?.length > 0 && series[name].length === series.auroc.length),
      'Expected each metric for each episode',
    ),
  ),
  roc: Numbers,
  classes: v.array(
    v.object({ name: Text, role: Role, queries: Natural, meanScore: Finite, rejected: Finite, accuracy: Optional }),
  ),
  confusion: v.array(v.object({ actual: v.nullable(Text), predicted: v.nullable(Text), count: Natural })),
  cosines: v.optional(v.object({ known: Box, unknown: Box })),
  sample: Sample,
})

const EvaluationResult = v.object({
  method: Text,
  label: Text,
  sweep: v.optional(v.object({ name: Text, value: Finite })),
  transductive: v.boolean(),
  adaptation: v.optional(Text),
  model: v.optional(Source),
  imported: v.optional(Source),
  preset: v.optional(v.picklist(PRESET_NAMES)),
  settings: v.record(Text, v.union([Finite, Text, v.boolean()])),
  search: v.optional(
    v.object({ trainings: Natural, choices: Natural, start: Optional, end: Optional, kept: v.optional(Text) }),
  ),
  shots: Natural,
  episodesSha256: Text,
  ...byMetric(() => Estimate),
  details: v.record(Text, Finite),
  breakdown: Breakdown,
})

const Evaluation = v.object({
  format: Natural,
  positive: v.literal('unknown'),
  data: v.object({ ...Source.entries, kind: v.picklist(['features', 'images']) }),
  split: v.optional(Source),
  part: v.picklist(['train', 'val', 'test']),
  roles: v.picklist(['fixed', 'any']),
  ...{ seed: Natural, episodes: Natural, ways: Natural, unknownWays: Natural, queries: Natural },
  backend: v.object({ backbone: v.optional(Text), heads: Text }),
  results: v.pipe(v.array(EvaluationResult), v.nonEmpty()),
  differences: v.array(v.object({ label: Text, against: Text, shots: Natural, accuracy: Estimate, auroc: Estimate })),
})

const versioned = <A>(what: string, newest: number, schema: v.GenericSchema<unknown, A>, bytes: Uint8Array): A => {
  const value = conformJson('BadData', what, v.looseObject({ format: Natural }), textOf(bytes))
  const newer = `it has format ${value.format}, and this release reads up to ${newest}`
  if (value.format > newest) fail('NewerFormat', `${newer}: update meta-evidential-transformer`)
  return conform('BadData', what, schema, value)
}

export const decodeEvaluation = (bytes: Uint8Array): EvaluationRecord =>
  versioned('the evaluation', EVALUATION_FORMAT, Evaluation, bytes)

export const STUDY_FILE = 'study.json'
export const STUDY_FORMAT = 1

const Rows = v.array(v.object({ name: Text, label: Text }))

/** Earlier releases called the paper's tables experiments. */
const renamed = (note: string): string => note.replace("The paper's Experiment", "The paper's Table")
const Note = v.pipe(Text, v.transform(renamed))

/** The index of a folder that `met reproduce` fills. Paths are from that folder. */
const StudyIndex = v.object({
  format: Natural,
  facts: v.array(Text),
  comparison: Rows,
  reference: Text,
  sections: v.array(
    v.object({ title: Text, note: Note, paired: v.boolean(), against: v.optional(Text), groups: v.array(Rows) }),
  ),
  pictures: v.optional(Text),
  evaluations: v.array(Text),
  logs: v.array(v.object({ name: Text, file: Text })),
})

export type StudyFile = v.InferOutput<typeof StudyIndex>

export const decodeStudy = (bytes: Uint8Array): StudyFile => versioned('the study', STUDY_FORMAT, StudyIndex, bytes)

const Figure = v.nullish(Finite)
const LogLine = v.object({ stage: Text, epoch: Natural, loss: Figure, accuracy: Figure, auroc: Figure })

/** The epochs in a log of `met train`. */
export const decodeLog = (bytes: Uint8Array): (Curve['epochs'][number] & { readonly stage: string })[] =>
  textOf(bytes)
    .split('\n')
    .flatMap((line, at) => (line.trim() === '' ? [] : [conformJson('BadData', `line ${at + 1}`, LogLine, line)]))
