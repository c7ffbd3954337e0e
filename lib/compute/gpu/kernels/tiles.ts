// The hot loop of wide devices. A thread keeps a tile of 8 rows × 4 columns in registers, and so loads 12 numbers for
// each 32 multiply-adds.
import { range } from '../../../core/collections.js'
import { productOf } from '../../../core/shape.js'
import { wideKernel } from '../graph.js'
import { packed, TIMES } from './contraction.js'
import { rightFactor, type Multiply } from './products.js'
import { checkCount, coordinates, type Dialect } from './source.js'

const TILE_ROWS = 8
const LANES = range(4)

export const tiledProduct: Multiply = (a, b, options) => {
  const { transposeA, summand = TIMES, finish } = options
  const sizes = productOf(a.shape, b.shape, options)
  const { k, n, shared, shape } = sizes
  // A factor that all batches share sees them as one tall matrix.
  const [batches, m] = shared && !transposeA ? [1, sizes.batches * sizes.m] : [sizes.batches, sizes.m]
  const rows = range(Math.max(1, Math.min(m, TILE_ROWS)))
  const [bands, quads] = [Math.ceil(m / rows.length), Math.ceil(n / 4)]
  for (const count of [batches, bands, quads]) checkCount(count, 'rows or columns')
  const [batch, band, quad] = coordinates('this.thread.x', [batches, bands, quads])
  const rowAt = (row: number): string => `(whole(band) * ${rows.length} + ${row})`
  const eachSum = (text: (total: string, row: number, lane: number) => string): string =>
    rows.flatMap((row) => LANES.map((lane) => text(`total${row}x${lane}`, row, lane))).join('\n')
  // Where a row's terms lie in whole quads, one fetch brings four of them.
  const depth = !transposeA && k % 4 === 0 ? 4 : 1

  const body = (dialect: Dialect): string => {
    const left = (row: number): string => {
      const along = transposeA ? `${rowAt(row)} + p * ${m}` : `${rowAt(row)} * ${k / depth} + p`
      return (depth === 4 ? dialect.quad : dialect.number)('a', `whole(batch) * ${(m * k) / depth} + ${along}`)
    }
    const addTerm = (term: number): string => `
      const v${term} = ${dialect.quad('right', `(whole(batch) * ${shared ? 0 : k} + p * ${depth} + ${term}) * ${quads} + whole(quad)`)};
      ${eachSum((total, row, lane) => `${total} += ${summand(depth === 4 ? `u${row}[${term}]` : `u${row}`, `v${term}[${lane}]`)};`)}`
    const write = (row: number): string => {
      const column = 'whole(quad) * 4 + lane'
      const position = `(whole(batch) * ${m} + ${rowAt(row)}) * ${n} + ${column}`
      return `
        const sums${row} = [${LANES.map((lane) => `total${row}x${lane}`)}];
        for (let lane = 0; lane < 4; lane++) {
          if (${rowAt(row)} < ${m} && ${column} < ${n}) {
            let total = sums${row}[lane];
            ${finish?.statements(dialect, 'total', column, position) ?? ''}
            put(${position}, total);
          }
        }`
    }
    return `
      const batch = ${batch}; const band = ${band}; const quad = ${quad};
      ${eachSum((total) => `let ${total} = 0;`)}
      for (let p = 0; p < ${k / depth}; p++) {
        ${rows.map((row) => `const u${row} = ${left(row)};`).join('\n')}
        ${range(depth).map(addTerm).join('')}
      }
      ${rows.map(write).join('')}`
  }
  const operands = { a, right: packed(rightFactor(a.shape, b, options)), ...finish?.operands }
  return wideKernel(batches * bands * quads, shape, operands, body)
}
