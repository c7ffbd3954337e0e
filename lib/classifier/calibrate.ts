import { fail } from '../core/failure.js'
import type { Watch } from '../core/progress.js'
import { isEmpty } from '../vision/pictures/flaws.js'
import type { Classifier, Metric } from './classifier.js'
import { EXAMPLE_TAGS } from './diagnosis.js'
import { checkEnrolled } from './edit.js'
import { embedItems } from './features.js'
import { fit, refit } from './fit.js'
import { checkNotEmpty, labelledItems, totalOf, withMembers, type Examples, type LabelledItem } from './groups.js'
import { itemsOf, type Batch, type Input, type Item } from './inputs.js'
import { aimOf, checkMetric, type Aims } from './options.js'
import { samplesNeeded } from './quantiles.js'
import { ratesAt } from './rates.js'
import { stack } from './rows.js'
import { embeddingStage, fittingStage } from '../core/work.js'

/** How to fit the threshold again. What is left out stays as it was, but any of the aims replaces them all. */
export interface CalibrationSettings extends Aims {
  readonly metric?: Metric
  /** Gives each class with enough held-out examples a threshold of its own. It goes with `keep` alone. */
  readonly perClass?: boolean
}

/** What to calibrate with. A part that is left out stays as it was. */
export interface Calibration<I = Input> extends CalibrationSettings {
  /** Examples of the enrolled classes that were not enrolled, drawn as the real queries will be. */
  readonly known?: Examples<I>
  /** Examples of no enrolled class. They measure the share rejected, and set the threshold for `reject` and `balanced`. */
  readonly unknown?: Batch<I>
}

/** `calibrate` for examples that have names of their own. Throws a `MetError` for a bad one. */
export const calibrateItems = async <I>(
  classifier: Classifier<I>,
  { known, unknown }: { readonly known?: readonly LabelledItem[]; readonly unknown?: readonly Item[] },
  settings: CalibrationSettings,
  watch: Watch,
): Promise<Classifier<I>> => {
  const { keep, reject, aim } = { ...classifier, ...aimOf(settings) }
  const metric = settings.metric === undefined ? classifier.metric : checkMetric(settings.metric)
  if (classifier.classes.length === 0) fail('NoSuchClass', 'the classifier has no classes to calibrate')
  if (settings.perClass && aim !== undefined) {
    fail('BadOptions', 'a threshold for each class goes with keep, and not with reject or balanced', {
      field: 'perClass',
    })
  }
  const perClass = (aim === undefined && (settings.perClass ?? classifier.perClass)) || undefined
  checkEnrolled(classifier, known?.map(({ label }) => label) ?? [], 'known')
  const before = classifier.heldOut?.known ?? []
  const [expected, found] = [samplesNeeded(keep), known?.length ?? totalOf(before)]
  if (found < expected && (known !== undefined || found > 0)) {
    const message = `to keep ${keep} of known queries, ${expected} held-out examples are needed, but there are ${found}`
    fail('TooFewExamples', message, { field: 'known', expected, found })
  }

  const embedded = await embedItems(classifier, [...(known ?? []), ...(unknown ?? [])], embeddingStage(watch))
  const members = (known ?? []).map(({ label }, at) => ({ label, features: embedded[at].features }))
  checkNotEmpty(embedded.slice(0, members.length))
  // An empty picture is unknown whatever its score, so its score says nothing of the threshold.
  const strangers = embedded.slice(members.length).flatMap(({ features, flaw }) => (isEmpty(flaw) ? [] : [features]))
  const measured =
    unknown === undefined ? classifier.heldOut?.unknown : strangers.length > 0 ? stack(strangers) : undefined
  const groups = known === undefined ? before : withMembers([], members)
  const heldOut = groups.length > 0 || measured ? { known: groups, ...(measured && { unknown: measured }) } : undefined

  const change = { metric, keep, reject, aim, perClass }
  const isSame =
    known === undefined && Object.entries(change).every(([name, part]) => Reflect.get(classifier, name) === part)
  if (!isSame) return refit(classifier, { ...change, heldOut }, fittingStage(watch))
  const { source, value } = classifier.threshold
  return fit(
    { ...classifier, heldOut },
    fittingStage(watch),
    source === 'manual' && unknown !== undefined ? value : undefined,
  )
}

/**
 * Fits the threshold again, to other aims or to held-out examples. Enough known ones guarantee `keep`, and enough
 * unknown ones `reject`. With `{}` it gives back the fitted threshold in place of one that was set by hand.
 */
export const calibrate = async <I>(
  classifier: Classifier<I>,
  { known, unknown, ...settings }: Calibration<NoInfer<I>>,
  watch: Watch = {},
): Promise<Classifier<I>> => {
  const items = {
    known: known === undefined ? undefined : labelledItems(known, 'known'),
    unknown: unknown === undefined ? undefined : itemsOf(unknown, 'unknown'),
  }
  return calibrateItems(classifier, items, settings, watch)
}

/** A classifier with a threshold of your own choosing, which lasts until its known examples or its aims change. */
export const withThreshold = <I>(classifier: Classifier<I>, value: number): Classifier<I> =>
  Number.isFinite(value)
    ? {
        ...classifier,
        threshold: { value, source: 'manual', guaranteed: false, samples: 0 },
        rates: ratesAt(classifier, value),
        warnings: classifier.warnings.filter(({ _tag }) => EXAMPLE_TAGS.includes(_tag)),
      }
    : fail('BadThreshold', `the threshold is ${value}, but must be a finite number`, { field: 'value' })
