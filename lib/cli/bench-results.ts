// The rows of `met bench`: their ratios to the plain loops and to a saved run, and their table.
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import * as v from 'valibot'
import { LIMITS } from '../core/limits.js'
import { conformJson } from '../core/schema.js'
import type { BenchResult } from '../bench/isolated.js'
import { readAs } from '../node/files.js'
import { formatTable } from './terminal.js'

export const RUN_VERSION = 1

const SAVED_RUN = v.object({
  version: v.literal(RUN_VERSION),
  machine: v.object({ cpu: v.string(), cores: v.number(), platform: v.string(), node: v.string() }),
  results: v.array(
    v.object({
      operation: v.string(),
      backend: v.string(),
      sizes: v.string(),
      warm: v.object({ median: v.pipe(v.number(), v.finite(), v.gtValue(0)) }),
    }),
  ),
})

export type SavedRun = v.InferOutput<typeof SAVED_RUN>

const decodeRun = (bytes: Uint8Array): SavedRun =>
  conformJson('BenchFailed', 'the run, which `met bench --json` prints,', SAVED_RUN, legacyHookDecode(bytes))

export const readRun = (path: string): Promise<SavedRun> => readAs(path, decodeRun, LIMITS.textBytes)

export interface Row extends BenchResult {
  /** The value of the size that is swept. */
  readonly swept?: number
  /** How many times as fast this row is as its plain loop, and as the same row of a saved run. */
  readonly overPlain?: number
  readonly overSaved?: number
}

export const withRatios = (rows: readonly Row[], saved: SavedRun['results'] = []): Row[] =>
  rows.map((row) => {
    const over = (others: Readonly<SavedRun['results']>, backend: string): number | undefined => {
      const other = others.find((o) => o.operation === row.operation && o.sizes === row.sizes && o.backend === backend)
      return other && other.warm.median / row.warm.median
    }
    return { ...row, overPlain: over(rows, 'plain'), overSaved: over(saved, row.backend) }
  })

const figure = (value: number): string => (value >= 100 ? value.toFixed(0) : value.toPrecision(3))
const times = (ratio?: number): string | undefined => (ratio === undefined ? undefined : `${figure(ratio)}×`)
const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(0)

const COLUMNS: readonly (readonly [string, (row: Row) => string | undefined])[] = [
  ['operation', ({ operation }) => operation],
  ['backend', ({ backend }) => backend],
  ['sizes', ({ sizes }) => sizes],
  ['cold ms', ({ cold }) => figure(cold)],
  ['warm ms', ({ warm }) => figure(warm.median)],
  ['range', ({ warm }) => `${figure(warm.least)} to ${figure(warm.most)}`],
  ['±', ({ warm }) => `${warm.margin.toFixed(1)}%`],
  ['GFLOP/s', ({ gigaflopsPerSecond: rate }) => (rate === undefined ? undefined : figure(rate))],
  ['peak MB', ({ memory: { peak, device } }) => megabytes(peak) + (device ? ` + ${megabytes(device)} on the GPU` : '')],
  ['speed over plain', ({ overPlain }) => times(overPlain)],
  ['speed over saved', ({ overSaved }) => times(overSaved)],
  ['error', ({ error }) => error?.toExponential(1)],
]

/** A column that no row fills is left out. */
export const tableOf = (rows: readonly Row[]): string => {
  const columns = COLUMNS.filter(([, cell]) => rows.some((row) => cell(row) !== undefined))
  return formatTable(
    columns.map(([heading]) => heading),
    rows.map((row) => columns.map(([, cell]) => cell(row) ?? '')),
  )
}
