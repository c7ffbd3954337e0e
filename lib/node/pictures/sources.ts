import { closeSync, openSync, readFileSync, readSync, statSync } from 'node:fs'
import { checkLimit, LIMITS } from '../../core/limits.js'
import type { Preprocessing } from '../../core/model.js'
import { rawPicture, storedBytes, type RawForm } from '../../data/layouts/raw-picture.js'
import type { Picture } from '../../vision/pictures/prepare.js'
import { byteBudget } from './byte-budget.js'
import { unreadable } from '../files.js'
import { onDisk } from '../names.js'
import { checkHeader, decodeFile } from './picture.js'

/** Where a picture is: a file of its own, at an `offset` in a file, or held as `bytes`. Plain data. */
export interface Source {
  readonly path: string
  /** The form of pixels that are not encoded. */
  readonly raw?: RawForm
  readonly offset?: number
  /** Of an encoded picture at an `offset`. */
  readonly length?: number
  readonly bytes?: Uint8Array
}

export const isOwnFile = ({ raw, length, bytes }: Source): boolean => (raw ?? length ?? bytes) === undefined

/** Enough calls in flight to keep Node's four decoding threads busy. */
export const OVERLAPPED_DECODES = 8

/** For files of a few kilobytes, the trips to the thread pool of an asynchronous read cost more than the read. */
export const reading = <A>(path: string, read: () => A): A => {
  try {
    return read()
  } catch (error) {
    return unreadable(path, error)
  }
}

export const withFile = <A>(path: string, use: (file: number) => A): A =>
  reading(path, () => {
    const file = openSync(onDisk(path), 'r')
    try {
      return use(file)
    } finally {
      closeSync(file)
    }
  })

export const bytesAt = (path: string, offset: number, length: number): Uint8Array =>
  withFile(path, (file) => {
    const bytes = new Uint8Array(length)
    if (readSync(file, bytes, 0, length, offset) < length) throw new Error('it is cut short')
    return bytes
  })

/** A source's stored bytes. */
export const sourceBytes = ({ path, raw, offset = 0, length = raw && storedBytes(raw), bytes }: Source): Uint8Array =>
  bytes ?? (length === undefined ? withFile(path, (file) => readFileSync(file)) : bytesAt(path, offset, length))

/** The files that one thread may hold at once. */
const HELD_BYTES = 2 ** 25
const holding = byteBudget(HELD_BYTES)

/** A source's picture, no larger than it need be for `preprocessing`. */
export const pictureAt = async (source: Source, preprocessing: Preprocessing): Promise<Picture> => {
  const { path, raw, bytes, length = bytes?.length } = source
  if (raw) return rawPicture(sourceBytes(source), raw)
  const size = length ?? reading(path, () => statSync(onDisk(path))).size
  checkLimit(`the size in bytes of ${path}`, size, LIMITS.fileBytes)
  if (size > HELD_BYTES && isOwnFile(source)) await checkHeader(path)
  return holding(size, async () => decodeFile(path, sourceBytes(source), preprocessing))
}
