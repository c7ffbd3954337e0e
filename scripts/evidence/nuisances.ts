// The directions in which a backbone's features move most when a subject is framed differently.
import { range } from '../../lib/core/collections.js'
import type { FeatureSet } from '../../lib/core/dataset.js'
import { dot } from '../../lib/core/rows.js'
import { rowOf, type Floats } from '../../lib/core/tensor.js'
import { itemsByClass } from '../../lib/data/catalogue.js'
import { unwrap } from '../../lib/entries/index.js'
import { loadModel } from '../../lib/entries/node.js'
import { fingerprintOf } from '../../lib/models/provenance.js'
import { plus, unit } from './pools.js'
import { reframe, VIEWS } from './reframing.js'
import { featuresOf, type Folders } from './sources.js'

const BACKBONES = ['siglip2-base', 'dinov2-small']

const [DIRECTIONS, ITERATIONS] = [12, 200]

const movesIn = (set: FeatureSet): Floats[] => {
  const [originals, ...others] = VIEWS.map((view) =>
    itemsByClass(set)[set.classes.indexOf(view)].map((item) => unit(rowOf(set.features, item))),
  )
  return others.flatMap((rows) => rows.map((row, at) => plus(row, originals[at], -1)))
}

/** The first right singular vectors of some rows, by power iteration. */
const leadingDirections = (rows: readonly Floats[], count: number): Floats[] => {
  if (count === 0) return []
  const step = (v: Floats): Floats => unit(rows.reduce((sum, row) => plus(sum, row, dot(row, v)), v))
  const first = range(ITERATIONS).reduce(step, rows[0])
  const rest = rows.map((row) => plus(row, first, -dot(row, first)))
  return [first, ...leadingDirections(rest, count - 1)]
}

/** By each backbone's fingerprint. */
export const nuisancesOf = async (folders: Folders): Promise<Record<string, Floats[]>> => {
  await reframe(folders)
  const found: Record<string, Floats[]> = {}
  for (const backbone of BACKBONES) {
    const moves = movesIn(await featuresOf(folders, `reframed.${backbone}`, VIEWS, Infinity))
    found[fingerprintOf(unwrap(await loadModel(backbone))) as string] = leadingDirections(moves, DIRECTIONS)
  }
  return found
}
