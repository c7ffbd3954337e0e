// What a user could mend in the examples.
import type { Warning } from '../core/progress.js'
import { cosines } from '../met/prototype-scores.js'
import { flawWarnings } from '../vision/pictures/flaws.js'
import { headParameters, parsedHead } from '../core/method.js'
import { BACKGROUND, PRACTICAL_SETTINGS, prepared } from '../met/practical.js'
import type { Enrolment } from './classifier.js'
import { listExamples, listLabels } from './groups.js'
import type { Rehearsal } from './rehearsal.js'
import { rowsOf, stack } from './rows.js'
import { spreadOver } from './shots.js'
import { when } from './warnings.js'

const oddWarning = ({ examples }: Enrolment<never>, { odd, classes }: Rehearsal): Warning[] => {
  const labelOf = new Map(classes.flatMap(({ n, shots }) => shots.map((shot) => [shot, examples[n].label])))
  const ids = odd.flatMap((shot) => shot.ids)
  const labels = [...new Set(odd.flatMap((shot) => labelOf.get(shot) ?? []))]
  const [is, it] = ids.length > 1 ? ['examples are', 'they do'] : ['example is', 'it does']
  const message = `${ids.length} ${is} unlike the rest of ${listLabels(labels)}, so ${it} not set the threshold: check ${listLabels(ids)}`
  return when(ids.length > 0, 'OddExample', message, { ids, labels })
}

/** Two classes are confused when at least this many of their known examples, and this share, are taken for the other. */
const CONFUSION = { count: 2, share: 0.25 }
const MOST_PAIRS = 5

const confusionWarnings = ({ examples }: Enrolment<never>, { known }: Rehearsal): Warning[] => {
  const N = examples.length
  const [tried, mistaken] = [examples.map(() => 0), new Map<number, number>()]
  for (const { n, nearest } of known) {
    const pair = Math.min(n, nearest) * N + Math.max(n, nearest)
    tried[n] += 1
    if (n !== nearest) mistaken.set(pair, (mistaken.get(pair) ?? 0) + 1)
  }
  return Array.from(mistaken, ([pair, count]) => ({ places: [Math.floor(pair / N), pair % N], count }))
    .map(({ places, count }) => ({ places, count, of: tried[places[0]] + tried[places[1]] }))
    .filter(({ count, of }) => count >= CONFUSION.count && count >= CONFUSION.share * of)
    .sort((a, b) => b.count / b.of - a.count / a.of)
    .slice(0, MOST_PAIRS)
    .map(({ places, count, of }) => {
      const labels = places.map((n) => examples[n].label)
      const pair = labels.map((label) => JSON.stringify(label)).join(' and ')
      return {
        _tag: 'ConfusedClasses',
        message: `${pair} are confused: ${count} of their ${of} examples are taken for the other`,
        labels,
      }
    })
}

const pictureWarnings = (enrolment: Enrolment<never>): Warning[] => {
  if (!enrolment.examples.some(({ flaws }) => flaws)) return []
  const all = listExamples(enrolment)
  return flawWarnings(
    all.map(({ flaw }) => flaw),
    all.map(({ id }) => `the example ${JSON.stringify(id)}`),
  )
}

/** The tags of the warnings that are about the examples, whatever the threshold. */
export const EXAMPLE_TAGS: readonly string[] = ['UnlikePictures', 'OddExample', 'ConfusedClasses', 'TinyScale']

export const exampleWarnings = (enrolment: Enrolment<never>, rehearsal: Rehearsal): Warning[] => [
  ...pictureWarnings(enrolment),
  ...oddWarning(enrolment, rehearsal),
  ...confusionWarnings(enrolment, rehearsal),
]

const EXAMPLES_SOUGHT = 256

/** The cosine above which an example is a background row, which a file may have rounded to 16 bits. */
const SAME_ROW = 0.9999

/** Warns if a `practical` head was trained on the enrolled examples, which shows in its background. */
export const seenInTraining = ({ model, metric, examples, runtime }: Enrolment<never>): Warning[] => {
  if (metric !== undefined || !(BACKGROUND in model.weights)) return []
  const rows = examples.flatMap(({ features }) => rowsOf(features))
  const sought = stack(spreadOver(rows.length, Math.min(rows.length, EXAMPLES_SOUGHT)).map((at) => rows[at]))
  const isSeen = runtime.backend.run((ops) => {
    const head = parsedHead(PRACTICAL_SETTINGS, headParameters(ops, model))
    const likeness = cosines(ops, prepared(ops, head, ops.constant(sought)), head.weights[BACKGROUND])
    return ops.read(ops.max(likeness, -1)).data.some((cosine: number) => cosine > SAME_ROW)
  })
  const remedy = 'it will keep fewer known queries than was asked: calibrate with held-out examples'
  return when(
    isSeen,
    'SeenInTraining',
    `the model was trained on these examples, so they cannot measure the threshold, and ${remedy}`,
  )
}
