import { fail, MetError } from '../../core/failure.js'
import { checkLimit, LIMITS } from '../../core/limits.js'
import { causeOf } from '../../core/messages.js'
import { frameOfRecords } from './feature-json.js'
import type { FeatureOptions, FeatureRows } from './feature-rows.js'
import { featuresIn } from './frame.js'
import { startsWith } from '../../core/bytes/numbers.js'
import { BAD_TABLE } from './table.js'

export const isParquet = (bytes: Uint8Array): boolean => startsWith(bytes, [...new TextEncoder().encode('PAR1')])

const recordsIn = async (bytes: Uint8Array): Promise<unknown[]> => {
  const [{ parquetMetadata, parquetReadObjects }, { compressors }] = await Promise.all([
    import('hyparquet'),
    import('hyparquet-compressors'),
  ])
  const file = new Uint8Array(bytes).buffer
  const metadata = parquetMetadata(file)
  const chunks = metadata.row_groups.flatMap(({ columns }) => columns.flatMap((column) => column.meta_data ?? []))
  const total = (counts: readonly bigint[]): number => counts.reduce((sum, count) => sum + Math.abs(Number(count)), 0)
  checkLimit(
    'the number of cells',
    total([metadata.num_rows, ...chunks.map((chunk) => chunk.num_values)]),
    LIMITS.cells,
  )
  checkLimit(
    'its unpacked size in bytes',
    total(chunks.map((chunk) => chunk.total_uncompressed_size)),
    LIMITS.fileBytes,
  )
  return parquetReadObjects({ file, metadata, compressors })
}

/** Features in a Parquet file, whose columns are chosen as a table's are. */
export const decodeParquet = async (bytes: Uint8Array, options: FeatureOptions): Promise<FeatureRows> => {
  const records = await recordsIn(bytes).catch((error: unknown) => {
    if (error instanceof MetError) throw error
    return fail(BAD_TABLE, `the Parquet file is damaged or cut short (${causeOf(error)})`)
  })
  return featuresIn(frameOfRecords(records), options)
}
