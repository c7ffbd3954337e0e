// What a file's first bytes say of it, so that one past a limit is refused before the rest is read.
import { entryAt, isZip } from '../../core/bytes/zip.js'
import { checkLimit, LIMITS } from '../../core/limits.js'
import { isNpy, parseNpy } from '../../data/tables/npy.js'
import { headerIn, isSafetensors } from '../../models/safetensors.js'
import { readBytes } from '../files.js'
import { statOf } from './folders.js'

const [PICKLE, NAME_IN_ENTRY] = [0x80, 30]

const bufferOf = ({ buffer, byteOffset, length }: Uint8Array): Buffer => Buffer.from(buffer, byteOffset, length)

export const formatOf = (head: Uint8Array): 'npy' | 'npz' | 'parquet' | undefined =>
  isNpy(head) ? 'npy' : isZip(head) ? 'npz' : bufferOf(head).toString('latin1', 0, 4) === 'PAR1' ? 'parquet' : undefined

/** The array `features` of an archive, or else its first if that holds fractions: other arrays may never be opened. */
const checkArchive = (head: Uint8Array): void => {
  const at = bufferOf(head).indexOf('features.npy') - NAME_IN_ENTRY
  const named = at < 0 ? undefined : entryAt(head.subarray(at))
  const { start = new Uint8Array() } = named ?? entryAt(head) ?? {}
  if (isNpy(start) && (named || parseNpy(start, Infinity).kind === 'f')) parseNpy(start)
}

/** Reads features, labels, a model or a classifier whole. What is none of the binary forms is held to the limit on text. */
export const readChecked = (path: string): Promise<Uint8Array> => {
  let isChecked = false
  return readBytes(path, LIMITS.fileBytes, (head) => {
    if (isChecked || head.length === 0) return
    isChecked = true
    const { size } = statOf(path)
    // A file that has all come, or a pipe, is left to its decoder.
    if (size <= head.length) return
    const format = formatOf(head)
    if (format === 'npy') parseNpy(head)
    else if (format === 'npz') checkArchive(head)
    else if (isSafetensors(head) && head[7] === 0) headerIn(head)
    else if (format === undefined && head[0] !== PICKLE)
      checkLimit('the size in bytes of a text file', size, LIMITS.textBytes)
  })
}
