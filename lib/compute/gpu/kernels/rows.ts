// LayerNorm, softmax and attention for wide devices, each as one kernel.
import type { Attention, Composites } from '../../../core/ops.js'
import { sizeOf } from '../../../core/shape.js'
import { wideKernel, type Lazy } from '../graph.js'
import { checkCount, coordinates, GROUP, unrolled } from './source.js'

/** So many threads share a row. */
const TEAM = 16

/** Declares `name`: the `term` of each number x of the row, combined by `join`, of which `start` is the identity. */
type Fold = (name: string, start: string, term: string, join?: (a: string, b: string) => string) => string

/** A `formula` in each number x and its `column`, after some `folds` along the last axis. */
const alongRows = (
  operands: { readonly xs: Lazy } & Readonly<Record<string, Lazy | number>>,
  folds: (fold: Fold, width: number) => string,
  formula: string,
): Lazy => {
  const { shape } = operands.xs
  const [rows, width] = [sizeOf(shape.slice(0, -1)), shape[shape.length - 1]]
  for (const count of [rows, width]) checkCount(count, 'rows or columns')
  const position = `whole(row) * ${width} + whole(column)`
  return wideKernel(rows * TEAM, shape, operands, () => {
    const eachOfMine = (statement: string): string => `
      for (let n = 0; n < ${Math.ceil(width / TEAM)}; n++) {
        const column = n * ${TEAM} + rem(this.thread.x, ${TEAM});
        if (row < ${rows} && column < ${width}) { const x = xs[${position}]; ${statement} }
      }`
    const fold: Fold = (name, start, term, join = (a, b) => `${a} + ${b}`) => `
      let ${name} = ${start};
      ${eachOfMine(`${name} = ${join(name, term)};`)}
      share(rem(this.thread.x, ${GROUP.threads}), [${name}, 0, 0, 0]);
      meet();
      ${name} = ${start};
      for (let n = 0; n < ${TEAM}; n++) {
        const theirs = fromTile(rem(whole(row), ${GROUP.threads / TEAM}) * ${TEAM} + n);
        ${name} = ${join(name, 'theirs[0]')};
      }
      meet();`
    return `
      const row = quot(this.thread.x, ${TEAM});
      ${folds(fold, width)}
      ${eachOfMine(`put(${position}, ${formula});`)}`
  })
}

const LEAST = '-3e38'

const softmax = (xs: Lazy): Lazy =>
  alongRows(
    { xs },
    (fold) => fold('top', LEAST, 'x', (a, b) => `Math.max(${a}, ${b})`) + fold('total', '0', 'Math.exp(x - top)'),
    'Math.exp(x - top) / total',
  )

const affineNorm: Composites<Lazy>['affineNorm'] = (xs, { scale, shift }, epsilon) =>
  alongRows(
    { xs, scale, shift, epsilon },
    (fold, width) => fold('mean', '0', `x / ${width}`) + fold('variance', '0', `(x - mean) * (x - mean) / ${width}`),
    '(x - mean) / Math.sqrt(variance + epsilon) * scale[whole(column)] + shift[whole(column)]',
  )

/**
 * A thread has one query of one head. Its group brings keys and values into the tile, a few at a time, and the softmax
 * is kept up as they pass (Milakov and Gimelshein 2018), so the scores are never stored.
 */
const attend = ({ queries, keys, values, mask }: Attention<Lazy>, heads: number): Lazy => {
  const [[images, asking, d], [, tokens]] = [queries.shape, keys.shape]
  const quads = d / heads / 4
  const [together, half] = [Math.floor(GROUP.quads / 2 / quads), GROUP.quads / 2]
  const grid = [images, heads, GROUP.threads * Math.ceil(asking / GROUP.threads)]
  const [image, head, query] = coordinates('this.thread.x', grid)
  const startOf = (token: string, count: number): string =>
    `(whole(image) * ${count} + ${token}) * ${d / 4} + whole(head) * ${quads}`
  const mine = startOf('whole(query)', asking)
  const eachNumber = (text: (at: number, lane: number) => string): string =>
    unrolled(quads, (at) => unrolled(4, (lane) => text(at, lane)))
  const fetched = `${startOf(`round * ${together} + quot(slot, ${quads})`, tokens)} + rem(slot, ${quads})`
  const body = (): string => `
    const image = ${image}; const head = ${head}; const query = ${query};
    ${unrolled(quads, (at) => `const q${at} = queriesQuads[${mine} + ${at}]; let mix${at} = [0, 0, 0, 0];`)}
    let top = ${LEAST}; let total = 0;
    for (let round = 0; round < ${Math.ceil(tokens / together)}; round++) {
      for (let load = 0; load < ${half / GROUP.threads}; load++) {
        const slot = load * ${GROUP.threads} + rem(this.thread.x, ${GROUP.threads});
        share(whole(slot), keysQuads[${fetched}]);
        share(whole(slot) + ${half}, valuesQuads[${fetched}]);
      }
      meet();
      for (let n = 0; n < ${together}; n++) {
        if (round * ${together} + n >= ${tokens}) { break; }
        ${unrolled(quads, (at) => `const k${at} = fromTile(n * ${quads} + ${at});`)}
        let score = 0;
        ${eachNumber((at, lane) => `score += q${at}[${lane}] * k${at}[${lane}];`)}
        score *= ${1 / Math.sqrt(4 * quads)};
        ${mask ? `score += mask[whole(image) * ${tokens} + round * ${together} + n];` : ''}
        const fade = Math.exp(Math.min(top - score, 0));
        top = Math.max(top, score);
        const weight = Math.exp(score - top);
        total = total * fade + weight;
        ${unrolled(quads, (at) => `const v${at} = fromTile(n * ${quads} + ${half + at});`)}
        ${eachNumber((at, lane) => `mix${at}[${lane}] = mix${at}[${lane}] * fade + weight * v${at}[${lane}];`)}
      }
      meet();
    }
    if (query < ${asking}) {
      ${eachNumber((at, lane) => `put((${mine}) * 4 + ${4 * at + lane}, mix${at}[${lane}] / total);`)}
    }`
  return wideKernel(sizeOf(grid), queries.shape, { queries, keys, values, ...(mask && { mask }) }, body)
}

/** A deeper head would not fit a thread's registers. */
const DEEPEST = 128

export const rowKernels = (defined: Composites<Lazy>): Partial<Composites<Lazy>> => ({
  softmax,
  affineNorm,
  attend: (of, heads, precision) => {
    const depth = of.queries.shape[2] / heads
    return depth % 4 === 0 && depth <= DEEPEST ? attend(of, heads) : defined.attend(of, heads, precision)
  },
})
