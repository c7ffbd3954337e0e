// Reads one Parquet file, as features if there are options for them and otherwise as columns of text.
import { parentPort, workerData } from 'node:worker_threads'
import { parquetMetadata, parquetReadObjects } from 'hyparquet'
import { compressors } from 'hyparquet-compressors'
import { attemptAsync, fail, MetError } from '../../core/failure.js'
import { checkLimit, LIMITS } from '../../core/limits.js'
import { causeOf } from '../../core/messages.js'
import { featuresIn, type FeatureOptions } from '../../data/tables/feature-table.js'
import { tableOfRecords } from '../../data/tables/json.js'
import { textColumns } from '../../data/tables/table.js'

const total = (counts: readonly bigint[]): number => counts.reduce((sum, count) => sum + Math.abs(Number(count)), 0)

const recordsIn = async (file: ArrayBuffer): Promise<unknown[]> => {
  const metadata = parquetMetadata(file)
  const chunks = metadata.row_groups.flatMap(({ columns }) => columns.flatMap((column) => column.meta_data ?? []))
  const [cells, sizes] = [chunks.map((chunk) => chunk.num_values), chunks.map((chunk) => chunk.total_uncompressed_size)]
  checkLimit('the number of cells', total([metadata.num_rows, ...cells]), LIMITS.cells)
  checkLimit('its unpacked size in bytes', total(sizes), LIMITS.fileBytes)
  return parquetReadObjects({ file, metadata, compressors })
}

const [bytes, options] = workerData as [Uint8Array, FeatureOptions?]
const outcome = await attemptAsync(async () => {
  const records = await recordsIn(new Uint8Array(bytes).buffer).catch((error: unknown) => {
    if (error instanceof MetError) throw error
    return fail('BadData', `the Parquet file is damaged or cut short (${causeOf(error)})`)
  })
  return options ? featuresIn(tableOfRecords(records), options) : textColumns(tableOfRecords(records))
})
parentPort?.postMessage(outcome)
