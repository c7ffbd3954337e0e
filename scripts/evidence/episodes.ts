// Training episodes, with the faults of examples that people really give, as the likenesses that the network sees.
import { wasm } from '../../lib/compute/wasm/index.js'
import { range } from '../../lib/core/collections.js'
import { keyOf, split } from '../../lib/core/random.js'
import { dot } from '../../lib/core/rows.js'
import { concatRows, tensor, toRows, type Floats, type Tensor } from '../../lib/core/tensor.js'
import { fitAtOnce } from '../../lib/met/evidence/index.js'
import { likenessesOf } from '../../lib/met/evidence/likenesses.js'
import {
  atOneSitting,
  diceOf,
  inOtherCone,
  invented,
  meanRow,
  plus,
  profileOf,
  projected,
  respread,
  withNuisance,
  unit,
  type Dice,
} from './pools.js'
import { SOURCES, type Class, type Source } from './sources.js'

/** The truth of a query that is of no enrolled class. */
export const STRANGER = -1

export interface Task {
  readonly classes: readonly (readonly Floats[])[]
  readonly opponents: readonly Floats[]
  readonly queries: readonly Floats[]
  readonly truths: readonly number[]
}

export interface Episode {
  /** The sets and the backbone that it was drawn from. */
  readonly origins: readonly string[]
  readonly ways: number
  readonly inputs: Tensor
  readonly threats: Tensor
  /** The adapted cosines of each query's shortlist. */
  readonly cosines: readonly (readonly number[])[]
  /** Each query's place on its shortlist, the list's length for a class off it, or `STRANGER`. */
  readonly targets: readonly number[]
  /** Whether it has no counter-examples, and all its strangers are of its own set. */
  readonly isPlain: boolean
}

export const matrixOf = (rows: readonly Floats[]): Tensor => concatRows(rows.map((row) => tensor([1, row.length], row)))

/** K of a class's items, and what it may then be asked. */
export const dealt = (
  dice: Dice,
  { items, queries }: Class,
  K: number,
): Record<'shots' | 'rest', readonly Floats[]> => {
  const order = dice.some(items, items.length)
  const count = Math.min(K, order.length - (queries ? 0 : 2))
  return { shots: order.slice(0, count), rest: queries ?? order.slice(count) }
}

/** A frame of the same shot, about so far from it in gap. */
export const nearCopy = (dice: Dice, x: Floats, gap: number): Floats =>
  plus(x, dice.normals(x.length), Math.sqrt((2 * gap * dot(x, x)) / x.length))

const WAYS = [1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 5, 5, 5, 7, 10, 10, 10, 15, 20, 50]
const SHOTS = [1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 5, 5, 5, 5, 8, 12, 30, 250]

/** An episode asks so many known queries, and as many strangers. */
const QUERIES = 10

/** One episode in five is among the classes most like one of them. */
const castOf = (dice: Dice, pool: readonly Class[], count: number): Class[] => {
  const all = dice.some(pool, pool.length)
  if (!dice.chance(0.2)) return all
  const directions = all.map(({ items }) => unit(meanRow(items.slice(-4))))
  const likeness = directions.map((direction) => dot(direction, directions[0]))
  const nearest = range(all.length).sort((a, b) => likeness[b] - likeness[a])
  return dice.some(nearest.slice(0, count), count).map((n) => all[n])
}

/** Classes of K examples, or of unequal counts. Some are of two modes, made of two of the set's classes. */
const knownOf = (dice: Dice, cast: readonly Class[], N: number, hasModes: boolean): ReturnType<typeof dealt>[] => {
  const counts = dice.chance(0.12) && N <= 20 ? SHOTS : SHOTS.filter((K) => N * K <= 100 || (N === 1 && K > 100))
  const [K, isUnequal] = [dice.pick(counts), dice.chance(0.25)]
  return range(N).map((n) => {
    const count = isUnequal ? dice.pick(n === 0 ? SHOTS : counts) : K
    if (!hasModes || count < 3 || dice.chance(0.3)) return dealt(dice, cast[n], count)
    const fewer = dice.pick(range(count >> 1, 1))
    const modes = [dealt(dice, cast[n], count - fewer), dealt(dice, cast[N + n], fewer)]
    return { shots: modes.flatMap(({ shots }) => shots), rest: modes.flatMap(({ rest }) => rest) }
  })
}

/** Each shot as a few frames, or one shot as many, with or without the others. */
const inBursts = (dice: Dice, classes: Task['classes'], within: number, longest: number): Task['classes'] => {
  const gap = Math.exp(within) * dice.between(0.0003, 0.1)
  const frames = (x: Floats, most: number): Floats[] =>
    range(dice.between(2, most + 1)).map(() => nearCopy(dice, x, gap * dice.between(0.6, 1.6)))
  const each = (shots: readonly Floats[]): Floats[] => shots.slice(0, 5).flatMap((x) => frames(x, 4))
  const alone = ([first]: readonly Floats[]): Floats[] => frames(first, longest)
  const among = ([first, ...others]: readonly Floats[]): Floats[] => [...frames(first, 12), ...others]
  return classes.map(dice.pick([each, alone, alone, among]))
}

/** @param within - The usual log gap within a class, if the pool's items could come in bursts of up to `longest`. */
const taskOf = (
  dice: Dice,
  pool: readonly Class[],
  foreign: readonly Class[],
  longest: number,
  within?: number,
): Task => {
  const N = Math.min(dice.pick(WAYS), Math.floor(pool.length * 0.7))
  const cast = castOf(dice, pool, 2 * N + 8)
  const hasModes = dice.chance(0.07) && cast.length > 2 * N + 2
  const strangers = cast.slice(hasModes ? 2 * N : N).map((own) => dealt(dice, own, 5))
  const [known, hasWrong] = [knownOf(dice, cast, N, hasModes), dice.chance(0.12)]
  const given = known.map(({ shots }, n) => {
    const isWrong = hasWrong && shots.length > 2 && (n === 0 || dice.chance(0.1))
    return isWrong ? [dice.pick(dice.pick([...strangers, ...known]).shots), ...shots.slice(1)] : shots
  })
  const classes = within !== undefined && N <= 10 && dice.chance(0.1) ? inBursts(dice, given, within, longest) : given
  const countered = dice.chance(0.25) ? dice.some(strangers, dice.pick([1, 1, 1, 2, 4, 8, 20])) : []
  const each = dice.pick([1, 2, 3, 3, 5])
  const others = strangers.filter((own) => !countered.includes(own))
  const stranger = (at: number): Floats =>
    foreign.length > 0 && at % 2
      ? dice.pick(dice.pick(foreign).items)
      : dice.pick(dice.pick(others[0] ? others : strangers).rest)
  const truths = range(QUERIES).map(() => dice.pick(range(N)))
  const queries = [
    // People try a classifier on its own examples too. The first is the wrong one, if any is.
    ...truths.map((n) => (dice.chance(0.03) ? classes[n][0] : dice.pick(known[n].rest))),
    ...range(QUERIES).map(stranger),
    ...range(countered[0] ? 0.4 * QUERIES : 0).map(() => dice.pick(dice.pick(countered).rest)),
  ]
  const opponents = countered.flatMap(({ shots }) => shots.slice(0, each))
  return { classes, opponents, queries, truths: queries.map((_, j) => truths[j] ?? STRANGER) }
}

/** The task's fit, with a backbone's profile if one is given. */
export const fitted = ({ classes, opponents }: Task, weights: Record<string, Tensor>) =>
  fitAtOnce(wasm.run, { classes: classes.map(matrixOf), opponents: opponents[0] && matrixOf(opponents), weights })

/** Episodes of one pool. Its profile is given as roughly as that of a backbone fits any one set. */
const episodesOf = (
  dice: Dice,
  count: number,
  pool: readonly Class[],
  origins: string[],
  { others = [], profiled = 0.35 }: { others?: Source[]; profiled?: number } = {},
): Episode[] => {
  const profile = pool[0].items[0].length >= 32 ? profileOf(pool) : undefined
  return range(count).map(() => {
    const foreign = others[0] && dice.chance(0.25) ? dice.pick(others) : undefined
    const isProfiled = origins.length > 0 && dice.chance(profiled)
    // Long bursts come from cameras, whose backbones have a profile.
    const task = taskOf(dice, pool, foreign?.training ?? [], isProfiled ? 30 : 8, profile?.[0])
    const [common, own] = dice.normals(2)
    const rough = profile && tensor([2], [profile[0] + 0.2 * common + 0.38 * own, profile[1] + 0.2 * common])
    const fit = fitted(task, rough && isProfiled ? { profile: rough } : {})
    const { cosines, shortlists, inputs, threats } = wasm.run((ops) => likenessesOf(ops, fit, matrixOf(task.queries)))
    const placeOf = (n: number, list: readonly number[]): number => (list.includes(n) ? list.indexOf(n) : list.length)
    return {
      origins: foreign ? [...origins, foreign.set] : origins,
      ways: task.classes.length,
      inputs,
      threats,
      cosines: toRows(cosines).map((row, j) => shortlists[j].map((n) => row[n])),
      targets: task.truths.map((n, j) => (n === STRANGER ? n : placeOf(n, shortlists[j]))),
      isPlain: !foreign && task.opponents.length === 0,
    }
  })
}

/** Episodes of a source's training classes, about 1,000 times its share, the same whatever the other sources are. */
export const sourceEpisodes = (source: Source, all: readonly Source[]): Episode[] => {
  const { set, backbone, training } = source
  const [dice, origins] = [diceOf(split(keyOf(0), set, backbone)), [set, backbone]]
  const others = all.filter((other) => other.backbone === backbone && other.set !== set && backbone !== 'conv4')
  const count = (full: number): number => Math.round(full * SOURCES[`${set}.${backbone}`][1])
  // Queries from photographs apart are only half of what a set that has them teaches.
  const alike = training.map(({ items, queries = [] }) => ({ items: [...items, ...queries] }))
  return [
    ...[training, alike].flatMap((pool) => episodesOf(dice, count(310), pool, origins, { others })),
    ...range(3).flatMap(() => episodesOf(dice, count(40), inOtherCone(dice, alike), origins)),
    ...range(3).flatMap(() => episodesOf(dice, count(15), respread(alike, dice.between(0.15, 0.8)), origins)),
    ...range(3).flatMap(() => episodesOf(dice, count(55), respread(alike, dice.between(1.15, 1.8)), origins)),
    ...range(3).flatMap(() => episodesOf(dice, count(30), atOneSitting(dice, alike), origins, { profiled: 0.85 })),
    ...range(3).flatMap(() => episodesOf(dice, count(50), withNuisance(dice, dice.some(alike, 40)), origins)),
    ...range(count(10)).flatMap(() => episodesOf(dice, 8, projected(dice, alike), origins)),
  ]
}

export const inventedEpisodes = (pools = 500): Episode[] =>
  range(pools).flatMap((at) => {
    const key = split(keyOf(0), at)
    return episodesOf(diceOf(key), 5, invented(key, at % 10 < 6), [])
  })
