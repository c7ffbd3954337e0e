import { meanOf, range } from '../core/collections.js'
import { fail } from '../core/failure.js'
import { shuffled, type Key } from '../core/random.js'
import { toRows, type Tensor } from '../core/tensor.js'

/** A class that is set aside to play unknown, and the class that stays known and resembles it. Both are positions. */
export interface Opponent {
  readonly open: number
  readonly resembles: number
  /** Why the two are alike, in words. */
  readonly reason: string
}

/** Each class's ancestors, from the root down. */
type Lineages = readonly (readonly string[])[]

/** Cosines about the centre of all classes: features after a ReLU share a direction that would swamp the rest. */
const centredCosines = (means: Tensor): number[][] => {
  const rows = toRows(means)
  const centre = range(means.shape[1]).map((at) => meanOf(rows.map((row) => row[at])))
  const directions = rows.map((row) => {
    const offset = row.map((x, at) => x - centre[at])
    const length = Math.sqrt(offset.reduce((total, x) => total + x * x, 0)) || 1
    return offset.map((x) => x / length)
  })
  return directions.map((a) => directions.map((b) => a.reduce((total, x, at) => total + x * b[at], 0)))
}

const tooMany = (count: number, most: number, why: string): never =>
  fail('TooLittleData', `cannot choose ${count} open classes: ${why} allow at most ${most}`, { count, most })

/**
 * Opponents by feature similarity, as rows of the class means [classes, d]. Pairs are taken from the most alike down:
 * one of the two becomes an opponent, and the other is kept known for as long as the count allows.
 */
export const opponentsBySimilarity = (means: Tensor, count: number): readonly Opponent[] => {
  const classes = range(means.shape[0])
  if (count === 0) return []
  if (count >= classes.length) return tooMany(count, Math.max(classes.length - 1, 0), `${classes.length} classes`)
  const cosine = centredCosines(means)
  const pairs = classes
    .flatMap((a) => range(a).map((b) => [a, b]))
    .sort(([a, b], [c, d]) => cosine[c][d] - cosine[a][b])
  const [chosen, kept] = [new Set<number>(), new Set<number>()]
  for (const spareKept of [true, false]) {
    for (const [a, b] of pairs) {
      const [open, closed] = kept.has(a) ? [b, a] : [a, b]
      if (chosen.size === count || chosen.has(a) || chosen.has(b) || (spareKept && kept.has(open))) continue
      chosen.add(open)
      kept.add(closed)
    }
  }
  const known = classes.filter((label) => !chosen.has(label))
  return [...chosen].map((open) => {
    const resembles = known.reduce((best, label) => (cosine[open][label] > cosine[open][best] ? label : best))
    return { open, resembles, reason: `cosine ${cosine[open][resembles].toFixed(2)}` }
  })
}

/** The classes under each ancestor that lies `depth` steps below the root. */
const familiesAt = (classes: readonly number[], lineages: Lineages, depth: number): number[][] => {
  const families = new Map<string, number[]>()
  for (const label of classes.filter((candidate) => lineages[candidate].length >= depth)) {
    const ancestor = JSON.stringify(lineages[label].slice(0, depth))
    families.set(ancestor, [...(families.get(ancestor) ?? []), label])
  }
  return [...families.values()]
}

/**
 * Opponents by a hierarchy. The closest relatives are used first, families give up members in proportion to their
 * size, and every family keeps one member known.
 */
export const opponentsByHierarchy = (key: Key, lineages: Lineages, count: number): readonly Opponent[] => {
  const order = shuffled(key, [...lineages.keys()])
  const chosen = new Set<number>()
  const known = (): number[] => order.filter((label) => !chosen.has(label))
  for (let depth = lineages.reduce((deepest, { length }) => Math.max(deepest, length), 0); depth > 0; depth--) {
    const offered = familiesAt(known(), lineages, depth)
      .flatMap((family) => family.slice(1).map((label, at) => ({ label, share: (at + 1) / family.length })))
      .sort((a, b) => a.share - b.share)
    for (const { label } of offered.slice(0, count - chosen.size)) chosen.add(label)
  }
  if (chosen.size < count) return tooMany(count, chosen.size, 'the groups, each keeping one class closed,')
  const shared = (a: number, b: number): number =>
    [...lineages[a], null].findIndex((ancestor, depth) => ancestor !== lineages[b][depth])
  const relatives = known()
  return [...chosen].map((open) => {
    const resembles = relatives.reduce((best, label) => (shared(open, label) > shared(open, best) ? label : best))
    return { open, resembles, reason: `both in ${lineages[open][shared(open, resembles) - 1]}` }
  })
}
