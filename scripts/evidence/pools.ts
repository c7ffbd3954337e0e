// The classes that episodes are drawn from: each source as it is, as other backbones might give it, and invented ones.
import { meanOf, range } from '../../lib/core/collections.js'
import { normals, sample, split, uniformAt, type Key } from '../../lib/core/random.js'
import { dot } from '../../lib/core/rows.js'
import type { Floats } from '../../lib/core/tensor.js'
import type { Class } from './sources.js'

/** Draws from a key, each one new. */
export const diceOf = (key: Key) => {
  let thrown = 0
  const uniform = (): number => uniformAt(key, thrown++)
  const next = (): Key => [Math.floor(uniform() * 2 ** 32), Math.floor(uniform() * 2 ** 32)]
  return {
    chance: (p: number): boolean => uniform() < p,
    pick: <A>(items: readonly A[]): A => items[Math.floor(uniform() * items.length)],
    some: <A>(items: readonly A[], most: number): A[] => sample(next(), items, Math.min(most, items.length)),
    /** Uniform in the logarithm. */
    between: (low: number, high: number): number => low * (high / low) ** uniform(),
    normals: (count: number): Float64Array => normals(next(), count),
  }
}
export type Dice = ReturnType<typeof diceOf>

/** a + scale · b */
export const plus = (a: Floats, b: Floats, scale = 1): Float32Array => {
  const sum = new Float32Array(a.length)
  for (let j = 0; j < a.length; j++) sum[j] = a[j] + scale * b[j]
  return sum
}

export const unit = (x: Floats): Floats => plus(x, x, 1 / Math.sqrt(dot(x, x)) - 1)

export const meanRow = (rows: readonly Floats[]): Floats =>
  rows.reduce((sum, row) => plus(sum, row, 1 / rows.length), new Float32Array(rows[0].length))

/** The mean log gap within a class and between two. */
export const profileOf = (classes: readonly Class[]): number[] => {
  const logGap = (a: Floats, b: Floats): number => Math.log(Math.max(1 - dot(unit(a), unit(b)), 1e-3))
  const from = (step: number): number[] =>
    classes.flatMap(({ items }, n) => {
      const other = classes[(n + Math.floor(step * classes.length)) % classes.length].items
      return range(5).map((k) => logGap(items[k % items.length], other[(k + 3) % other.length]))
    })
  return [meanOf(from(0)), meanOf([...from(0.3), ...from(0.45)])]
}

const mapped = (classes: readonly Class[], f: (x: Floats) => Floats): Class[] =>
  classes.map(({ items, queries }) => ({ items: items.map(f), queries: queries?.map(f) }))

/** Columns in units of their own, and off the origin, as measurements are. */
const asTable = (dice: Dice, classes: readonly Class[]): Class[] => {
  const [{ length }, spread] = [classes[0].items[0], dice.pick([0, 0, 0.5, 1.5])]
  const units = dice.normals(length).map((z) => Math.exp(spread * z))
  const size = dice.pick([0, 2, 6]) * Math.sqrt(dot(classes[0].items[0], classes[0].items[0]) / length)
  return mapped(classes, (x) => units.map((own, j) => own * (x[j] + size)))
}

/** The classes in a narrower or a wider cone than their backbone's own. */
export const inOtherCone = (dice: Dice, classes: readonly Class[]): Class[] => {
  const units = mapped(classes, unit)
  const centre = meanRow(units.map(({ items }) => meanRow(items)))
  if (dot(centre, centre) > 0.4) {
    const share = dice.between(0.3, 0.9)
    return mapped(units, (x) => unit(plus(x, centre, -share)))
  }
  // The axis is an offset of every column, a few huge columns, or any direction.
  const shaped = dice.pick([() => 1, () => 1, (z: number) => z ** 7, (z: number) => z ** 3, (z: number) => z])
  const [axis, length] = [unit(dice.normals(centre.length).map(shaped)), dice.between(0.5, 2)]
  return mapped(units, (x) => unit(plus(x, axis, length)))
}

/** Classes whose items lie a `share` as far from their mean: tidy, as under a fixed camera, or sloppy. */
export const respread = (classes: readonly Class[], share: number): Class[] => {
  return classes.map(({ items }) => {
    const mean = meanRow(items)
    return { items: items.map((x) => plus(mean, plus(x, mean, -1), share)) }
  })
}

/** Classes whose examples were taken at one sitting, and so are more like each other than like the queries. */
export const atOneSitting = (dice: Dice, classes: readonly Class[]): Class[] => {
  const share = dice.between(0.2, 0.9)
  return classes.map((own) => {
    const [first, ...others] = dice.some(own.items, own.items.length)
    const half = others.length >> 1
    return {
      items: others.slice(0, half).map((x) => plus(first, plus(x, first, -1), share)),
      queries: others.slice(half),
    }
  })
}

/** Classes whose items also vary along a few directions that all share, as with lighting and backgrounds. */
export const withNuisance = (dice: Dice, classes: readonly Class[]): Class[] => {
  const [rank, size] = [dice.pick([4, 8, 16]), dice.between(0.3, 0.8)]
  const axes = range(rank).map(() => {
    const [a, b] = dice.some(dice.pick(classes).items, 2)
    return plus(a, b, -1)
  })
  return mapped(classes, (x) =>
    dice.normals(rank).reduce((y, z, k) => plus(y, axes[k], (z * size) / Math.sqrt(rank)), x),
  )
}

const NARROW_WIDTHS = [1, 2, 2, 3, 4, 4, 6, 8, 12, 16, 24, 30]

/** A few of the classes, along a few of the directions that tell them apart. */
export const projected = (dice: Dice, classes: readonly Class[]): Class[] => {
  const chosen = dice.some(classes, 14)
  const means = chosen.map(({ items }) => meanRow(items))
  const axes = range(Math.max(dice.pick(NARROW_WIDTHS), 4)).map(() => {
    const [a, b] = dice.some(means, 2)
    return plus(unit(plus(a, b, -1)), unit(dice.normals(a.length)))
  })
  return asTable(
    dice,
    mapped(chosen, (x) => Float32Array.from(axes, (axis) => dot(axis, x))),
  )
}

/** Normal clusters, from very tidy to touching, whose spreads differ by class, by column and by item. */
export const invented = (key: Key, isNarrow: boolean): Class[] => {
  const dice = diceOf(split(key, 'invented'))
  const d = dice.pick(isNarrow ? NARROW_WIDTHS : [32, 48, 64, 128])
  const spread = dice.between(0.03, 1.3) * Math.min(1, (d / 16) ** 0.9)
  const uneven = (count: number, by: number): Float64Array => dice.normals(count).map((z) => Math.exp(by * z))
  const [columns, byClass, byItem] = [uneven(d, dice.pick([0, 0.4])), dice.pick([0, 0.3]), dice.pick([0, 0.25])]
  const count = dice.pick([16, 16, 16, 120])
  const classes = [...uneven(isNarrow ? 4 + 2 * d : 30, byClass)].map((own) => {
    const centre = dice.normals(d)
    const item = (size: number): Floats =>
      plus(
        centre,
        dice.normals(d).map((z, j) => z * columns[j]),
        spread * own * size,
      )
    return { items: [...uneven(isNarrow ? count : 26, byItem)].map(item) }
  })
  return isNarrow ? asTable(dice, classes) : classes
}
