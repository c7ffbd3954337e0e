import { distinct, range } from '../../core/collections.js'
import type { Catalogue, Split } from '../../core/dataset.js'
import type { Episode } from '../../core/episode.js'
import { attempt, ifAccepted, MetError } from '../../core/failure.js'
import type { Model } from '../../core/model.js'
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
  /** Whether those are the training classes, for want of others. They can show a collapse, and choose nothing. */
  readonly validatesOnTraining: boolean
}

/** Where no class is named to validate, this share of the training classes does, if both parts can then fill an episode. */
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

/** Some classes taken out of the pool to validate: if possible, those that have not trained the starting model. */
const heldOut = (catalogue: Catalogue, pool: ClassPool, settings: TrainingSettings, init?: Model): ClassPool[] => {
  const hasTrained = (label: number): number => Number(init?.seen?.train.includes(catalogue.classes[label]) ?? false)
  const drawn = shuffled(split(keyOf(settings.seed), 'validation classes'), poolClasses(pool))
  const order = drawn.toSorted((a, b) => hasTrained(a) - hasTrained(b))
  const held = Math.max(settings.ways + settings.unknownWays, Math.round(VALIDATION_SHARE * order.length))
  const left = (labels: readonly number[]): number[] => order.slice(held).filter((label) => labels.includes(label))
  const rest = { closed: left(pool.closed), open: left(pool.open), either: left(pool.either) }
  const isEnough = ifAccepted(() => episodeSampler(catalogue, rest, { ...settings, shots: 1, queries: 1 }))
  return isEnough ? [rest, { closed: [], open: [], either: order.slice(0, held) }] : [pool]
}

/** @param isBegun - Whether all the split's training classes have trained already, so that none can be held out. */
export const planOf = (
  catalogue: Catalogue,
  given: Split | undefined,
  settings: TrainingSettings,
  init?: Model,
  isBegun = false,
): Plan => {
  const pool = classPool(catalogue, given, 'train')
  const named = given?.some(({ part }) => part === 'val') ? [classPool(catalogue, given, 'val')] : []
  const pools = named.length > 0 || (given && isBegun) ? [pool, ...named] : heldOut(catalogue, pool, settings, init)
  const [training, validation] = [pools[0], pools.at(1)]
  const judged = validation ?? training
  const validating = settings.validationRoles === 'any' ? withFreshOpponents(judged) : judged
  const perEpisode = settings.shots + settings.queries
  const validated = subsetOf(catalogue, validating, Math.max(VALIDATION_ITEMS, perEpisode), settings)
  // Too little data is refused before any work is done.
  episodesOf('validation', validated, settings, 0)
  return {
    training: subsetOf(catalogue, training, Infinity, settings),
    embedded: subsetOf(catalogue, training, Math.max(settings.itemsPerClass, perEpisode), settings),
    validation: validated,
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

/** The validation episodes for each number of shots. */
export const validationEpisodes = ({ validation }: Plan, settings: TrainingSettings, shots: number[]): Episode[] =>
  distinct(shots)
    .map((K) => episodesOf('validation', validation, { ...settings, shots: K }, settings.seed))
    .flatMap((episodeAt) => range(settings.validationEpisodes).map(episodeAt))
