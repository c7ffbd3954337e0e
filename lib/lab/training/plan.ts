import { range } from '../../core/collections.js'
import type { Catalogue, Split } from '../../core/dataset.js'
import type { Episode } from '../../core/episode.js'
import { attempt, MetError } from '../../core/failure.js'
import { keyOf, sample, shuffled, split } from '../../core/random.js'
import { itemsByClass } from '../../data/catalogue.js'
import { episodeSampler, type Protocol } from '../../data/episodes.js'
import { classPool, poolClasses, withFreshOpponents, type ClassPool } from '../../data/pool.js'
import type { TrainingSettings } from './settings.js'

/** Some of a data set's classes and items, numbered afresh from 0. */
export interface Subset extends Pick<Catalogue, 'classes' | 'labels'> {
  /** The data set's number for each item. */
  readonly items: readonly number[]
  readonly pool: ClassPool
}

/** Which classes train and which validate. */
export interface Plan {
  readonly training: Subset
  /** The same classes with at most `itemsPerClass` items each: those that are embedded. */
  readonly embedded: Subset
  readonly validation: Subset
  /** Whether the validation classes are the training classes, for want of others. */
  readonly validatesOnTraining: boolean
}

/** With no split file, this share of the classes validates, if both parts can then fill an episode. */
const VALIDATION_SHARE = 0.2

/** Validation embeds its items after every epoch, so it takes at most this many of a class. */
const VALIDATION_ITEMS = 200

const subsetOf = (catalogue: Catalogue, pool: ClassPool, most: number, { seed }: TrainingSettings): Subset => {
  const [kept, byClass] = [poolClasses(pool), itemsByClass(catalogue)]
  const chosen = kept.map((label) =>
    byClass[label].length > most ? sample(split(keyOf(seed), 'items', label), byClass[label], most) : byClass[label],
  )
  const numbers = new Map(kept.map((label, at) => [label, at]))
  const renumber = (labels: readonly number[]): number[] => labels.flatMap((label) => numbers.get(label) ?? [])
  return {
    classes: kept.map((label) => catalogue.classes[label]),
    labels: chosen.flatMap((items, label) => items.map(() => label)),
    items: chosen.flat(),
    pool: { closed: renumber(pool.closed), open: renumber(pool.open), either: renumber(pool.either) },
  }
}

const poolsOf = (
  catalogue: Catalogue,
  given: Split | undefined,
  settings: TrainingSettings,
): readonly [ClassPool, ClassPool?] => {
  const training = classPool(catalogue, given, 'train')
  if (given?.some(({ part }) => part === 'val')) return [training, classPool(catalogue, given, 'val')]
  const needed = settings.ways + settings.unknownWays
  const held = Math.max(needed, Math.round(VALIDATION_SHARE * catalogue.classes.length))
  if (given !== undefined || catalogue.classes.length - held < needed) return [training]
  const order = shuffled(split(keyOf(settings.seed), 'validation classes'), training.either)
  return [
    { ...training, either: order.slice(held) },
    { ...training, either: order.slice(0, held) },
  ]
}

export const planOf = (catalogue: Catalogue, given: Split | undefined, settings: TrainingSettings): Plan => {
  const [training, validation] = poolsOf(catalogue, given, settings)
  const judged = validation ?? training
  const validating = settings.validationRoles === 'any' ? withFreshOpponents(judged) : judged
  const perEpisode = settings.shots + settings.queries
  return {
    training: subsetOf(catalogue, training, Infinity, settings),
    embedded: subsetOf(catalogue, training, Math.max(settings.itemsPerClass, perEpisode), settings),
    validation: subsetOf(catalogue, validating, Math.max(VALIDATION_ITEMS, perEpisode), settings),
    validatesOnTraining: validation === undefined,
  }
}

/** The episode for each step, or a refusal that says which part of the data is short. */
export const episodesOf = (
  part: 'training' | 'validation',
  subset: Subset,
  protocol: Protocol,
  seed: number,
): ((step: number) => Episode) => {
  const sampler = attempt(() => episodeSampler(subset, subset.pool, protocol))
  if (sampler._tag === 'Right') return (step) => sampler.right(split(keyOf(seed), part, step))
  const remedy = 'Add data, or lower ways, unknown ways, shots or queries'
  throw new MetError({ ...sampler.left, message: `among the ${part} classes, ${sampler.left.message}. ${remedy}` })
}

/** `count` validation episodes for each number of shots. */
export const validationEpisodes = (
  { validation }: Plan,
  settings: TrainingSettings,
  shots: readonly number[],
  count = settings.validationEpisodes,
): Episode[] =>
  [...new Set(shots)].flatMap((K) =>
    range(count).map(episodesOf('validation', validation, { ...settings, shots: K }, settings.seed)),
  )
