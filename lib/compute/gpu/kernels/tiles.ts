// The hot loop of wide devices. A group of threads makes a square of 64 × 64 sums. It brings 16 terms of each factor at
// a time into its tile, and from there each thread adds to the 8 × 8 sums in its registers. So memory is read for two
// numbers in each 64 multiply-adds.
import { range } from '../../../core/collections.js'
import { productOf } from '../../../core/shape.js'
import { wideKernel, type Lazy } from '../graph.js'
import { packed, TIMES, type Factor } from './contraction.js'
import { narrowProduct, rightFactor, type Multiply } from './products.js'
import { checkCount, coordinates, GROUP, unrolled } from './source.js'

const [SIDE, TERMS] = [64, 16]

/** The right factor's place in the tile, after the left one. Both hold 16 quads for each term. */
const RIGHT = GROUP.quads / 2

/** Like `packed`, with eight half floats in each quad. */
const halved = ({ value, shape: [, k, columns], strides: [, termStride, columnStride] }: Factor): Lazy => {
  const width = 4 * Math.ceil(columns / 8)
  const [term, pair] = coordinates('this.thread.x', [k, width])
  const at = (half: number): string => `value[${term} * ${termStride} + (${pair} * 2 + ${half}) * ${columnStride}]`
  const body = (): string => `put(this.thread.x, halves(${at(0)}, ${at(1)}));`
  return wideKernel(k * width, [k, width], { value }, body, `halve ${termStride}`)
}

export const tiledProduct: Multiply = (a, b, options) => {
  const { transposeA, summand = TIMES, finish, mayRound } = options
  const sizes = productOf(a.shape, b.shape, options)
  const { k, n, shared, shape } = sizes
  // A factor that all batches share sees them as one tall matrix.
  const [batches, m] = shared && !transposeA ? [1, sizes.batches * sizes.m] : [sizes.batches, sizes.m]
  // Most of a square would be wasted.
  if (Math.min(m, n) < SIDE / 2) return narrowProduct(a, b, options)
  const grid = [batches, Math.ceil(m / SIDE), Math.ceil(n / SIDE), 8, 8]
  for (const count of grid) checkCount(count, 'rows or columns')
  const [batch, band, strip, down, across] = coordinates('this.thread.x', grid)
  const right = (mayRound ? halved : packed)(rightFactor(a.shape, b, options))
  const [rowStep, termStep] = transposeA ? [1, m] : [k, 1]

  const body = (): string => {
    const left = (row: number): string =>
      `a[whole(batch) * ${m * k} + (whole(band) * 64 + whole(part) * 8 + ${row}) * ${rowStep} + whole(term) * ${termStep}]`
    const rightRow = `(whole(batch) * ${shared ? 0 : k} + whole(term)) * ${Math.ceil(n / (mayRound ? 8 : 4))}`
    const fetchRight = mayRound
      ? `const both = rightQuads[${rightRow} + whole(strip) * 8 + whole(part)];
         const near = widened(both[0], both[1]); const far = widened(both[2], both[3]);`
      : `const near = rightQuads[${rightRow} + whole(strip) * 16 + whole(part) * 2];
         const far = rightQuads[${rightRow} + whole(strip) * 16 + whole(part) * 2 + 1];`
    const sumsOf = (row: number, half: number): string =>
      `[${range(4, 4 * half).map((column) => `total${row}x${column}`)}]`
    const eachSum = (text: (total: string, row: number, column: number) => string): string =>
      unrolled(8, (row) => unrolled(8, (column) => text(`total${row}x${column}`, row, column)))
    const [row, column] = ['(whole(band) * 64 + whole(down) * 8 + i)', '(whole(strip) * 64 + whole(across) * 8 + j)']
    const position = `(whole(batch) * ${m} + ${row}) * ${n} + ${column}`
    return `
      const batch = ${batch}; const band = ${band}; const strip = ${strip}; const down = ${down}; const across = ${across};
      ${eachSum((total) => `let ${total} = 0;`)}
      for (let round = 0; round < ${Math.ceil(k / TERMS)}; round++) {
        for (let load = 0; load < 2; load++) {
          const term = round * 16 + load * 8 + across;
          const part = down;
          const slot = (load * 8 + across) * 16 + part;
          share(whole(slot), [${range(4).map(left)}]);
          share(whole(slot) + 8, [${range(4, 4).map(left)}]);
        }
        for (let load = 0; load < 2; load++) {
          const term = round * 16 + load * 8 + down;
          const part = across;
          const slot = ${RIGHT} + (load * 8 + down) * 16 + part;
          ${fetchRight}
          share(whole(slot), near);
          share(whole(slot) + 8, far);
        }
        meet();
        for (let p = 0; p < 16; p++) {
          ${k % TERMS === 0 ? '' : `if (round * 16 + p >= ${k}) { break; }`}
          ${unrolled(2, (half) => `const u${half} = fromTile(p * 16 + whole(down) + ${8 * half});`)}
          ${unrolled(2, (half) => `const v${half} = fromTile(p * 16 + whole(across) + ${RIGHT + 8 * half});`)}
          ${eachSum((total, i, j) => `${total} += ${summand(`u${i >> 2}[${i % 4}]`, `v${j >> 2}[${j % 4}]`)};`)}
        }
        meet();
      }
      for (let i = 0; i < 8; i++) {
        let near = [0, 0, 0, 0]; let far = [0, 0, 0, 0];
        ${unrolled(8, (i) => `if (i === ${i}) { near = ${sumsOf(i, 0)}; far = ${sumsOf(i, 1)}; }`)}
        for (let j = 0; j < 8; j++) {
          if (${row} < ${m} && ${column} < ${n}) {
            let total = j < 4 ? near[rem(j, 4)] : far[rem(j, 4)];
            ${finish?.statements('total', column, position) ?? ''}
            put(${position}, total);
          }
        }
      }`
  }
  return wideKernel(batches * grid[1] * grid[2] * GROUP.threads, shape, { a, right, ...finish?.operands }, body)
}
