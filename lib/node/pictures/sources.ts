import { closeSync, openSync, readFileSync, readSync, statSync } from 'node:fs'
import { checkLimit, LIMITS } from '../../core/limits.js'
import { within } from '../../core/messages.js'
import type { Preprocessing } from '../../core/model.js'
import { rawPicture, storedBytes, type RawForm } from '../../data/layouts/raw-picture.js'
import type { Picture } from '../../vision/pictures/prepare.js'
import { byteBudget } from './byte-budget.js'
import { unreadable } from '../files.js'
import { decodeFor } from './picture.js'

/** Where a picture is: a file of its own, or `raw` pixels at an `offset` in a file or held as `bytes`. Plain data. */
export interface Source {
  readonly path: string
  readonly raw?: RawForm
  readonly offset?: number
  readonly bytes?: Uint8Array
}

/** Enough calls in flight to keep Node's four decoding threads busy. */
export const OVERLAPPED_DECODES = 8

/** For files of a few kilobytes, the trips to the thread pool of an asynchronous read cost more than the read. */
const reading = <A>(path: string, read: () => A): A => {
  try {
    return read()
  } catch (error) {
    return unreadable(path, error)
  }
}

export const withFile = <A>(path: string, use: (file: number) => A): A =>
  reading(path, () => {
    const file = openSync(path, 'r')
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
export const sourceBytes = ({ path, raw, offset = 0, bytes }: Source): Uint8Array =>
  bytes ?? (raw ? bytesAt(path, offset, storedBytes(raw)) : reading(path, () => readFileSync(path)))

/** The files that one thread may hold at once. */
const holding = byteBudget(2 ** 25)

/** A source's picture, no larger than it need be for `preprocessing`. */
export const pictureAt = async (source: Source, preprocessing: Preprocessing): Promise<Picture> => {
  const { path, raw } = source
  if (raw) return rawPicture(sourceBytes(source), raw)
  const { size } = reading(path, () => statSync(path))
  checkLimit(`the size in bytes of ${path}`, size, LIMITS.fileBytes)
  return await within(path, () => holding(size, () => decodeFor(sourceBytes(source), preprocessing)))
}
