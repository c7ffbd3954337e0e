// A burst of frames is one look at a class, however many examples it holds.
import { median } from '../core/collections.js'
import { FEATURE_MEAN } from '../core/model.js'
import type { Watch } from '../core/progress.js'
import { meanRow, spreadOver, squaredDistance } from '../core/rows.js'
import type { Floats } from '../core/tensor.js'
import { inChunks } from '../core/work.js'
import type { Enrolment, Example } from './classifier.js'
import { groupedBy } from './examples.js'
import type { Shot, Support } from './scorers/scorer.js'

/** From this width on, different examples all lie about equally far apart, so two that lie close are copies. */
export const WIDE = 32

/** Near-copies lie within this share of the usual distance between examples. */
const COPY_SHARE = { wide: 0.3, narrow: 0.02 }

const CLASSES_MEASURED = 32

/** The usual squared distance from a class to the next. A lone one is measured from the model's mean feature, or 0. */
export const squaredSpacing = ({ model }: Enrolment<never>, means: readonly Floats[]): number => {
  const [centre, d] = [model.weights[FEATURE_MEAN]?.data, means[0].length]
  if (means.length === 1) return squaredDistance(means[0], centre?.length === d ? centre : new Float32Array(d))
  const toNext = (own: Floats): number =>
    means.reduce(
      (least, other) => (other === own ? least : Math.min(least, squaredDistance(own, other, least))),
      Infinity,
    )
  return median(spreadOver(means, CLASSES_MEASURED).map(toNext))
}

/** The squared distance within which examples are near-copies. */
const copyLimit = async (enrolment: Enrolment<never>, classes: readonly Example[][], watch: Watch): Promise<number> => {
  let [scatter, freedom] = [0, 0]
  const means = await inChunks(classes.length, 1, watch, (n) => {
    const mean = meanRow(classes[n].map(({ features }) => features))
    for (const { features } of classes[n]) scatter += squaredDistance(features, mean)
    freedom += classes[n].length - 1
    return mean
  })
  const within = (2 * scatter) / Math.max(freedom, 1)
  if (means[0].length < WIDE) return COPY_SHARE.narrow ** 2 * within
  // When each class is one burst, only the distance between classes shows how far apart examples usually lie.
  return COPY_SHARE.wide ** 2 * Math.max(within, squaredSpacing(enrolment, means))
}

/** An example is compared with this many of the latest shots. With more in a class, a missed copy matters little. */
const SHOTS_COMPARED = 64

const shotsOf = async (examples: readonly Example[], limit: number, watch: Watch): Promise<Shot[]> => {
  const shots: Example[][] = []
  await inChunks(examples.length, 1, watch, (at) => {
    const isCopied = ([first]: Shot): boolean => squaredDistance(first.features, examples[at].features, limit) <= limit
    const original = shots.slice(-SHOTS_COMPARED).findLast(isCopied)
    if (original === undefined) shots.push([examples[at]])
    else original.push(examples[at])
  })
  return shots
}

/** The examples, of which at least one has a label, gathered into shots. */
export const supportOf = async (enrolment: Enrolment<never>, { signal }: Watch): Promise<Support> => {
  const groups = groupedBy(enrolment.examples, ({ label }) => label)
  const classes = [...groups.values()].filter(([{ label }]) => label !== null)
  const limit = await copyLimit(enrolment, classes, { signal })
  return {
    classes: await inChunks(classes.length, 1, { signal }, (n) => shotsOf(classes[n], limit, { signal })),
    opponents: await shotsOf(groups.get(null) ?? [], limit, { signal }),
  }
}
