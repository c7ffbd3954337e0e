import { createHash } from 'node:crypto'
import { access, constants, readFile, stat } from 'node:fs/promises'
import { dirname } from 'node:path'
import * as E from 'fp-ts/lib/Either.js'
import writeFileAtomic from 'write-file-atomic'
import type { Named } from '../../core/collections.js'
import { attempt, refuse, type Result } from '../../core/failure.js'
import { causeOf, within } from '../messages.js'
import { checkLimit, LIMITS } from '../limits.js'

const REASONS: Named<string> = {
  ENOENT: 'no such file or folder',
  ENOTDIR: 'a part of the path is not a folder',
  EISDIR: 'it is a folder, not a file',
  EACCES: 'permission denied',
  EPERM: 'permission denied',
  EROFS: 'the disk is read-only',
  ENOSPC: 'the disk is full',
  ELOOP: 'its links form a loop',
}

const reasonOf = (error: unknown): string => REASONS[(error as NodeJS.ErrnoException).code ?? ''] ?? causeOf(error)

export const unreadable = (path: string, error: unknown): Result<never> =>
  refuse('Unreadable', `cannot read ${path}: ${reasonOf(error)}`, { path })

const unwritable = (path: string, reason: string): Result<never> =>
  refuse('Unwritable', `cannot write ${path}: ${reason}`, { path })

export const readBytes = async (path: string, limit: number = LIMITS.fileBytes): Promise<Result<Uint8Array>> => {
  try {
    const { size } = await stat(path)
    const allowed = attempt(() => checkLimit('its size in bytes', size, limit))
    if (E.isLeft(allowed)) return within(path, allowed)
    const { buffer, byteOffset, length } = await readFile(path)
    return E.right(new Uint8Array(buffer, byteOffset, length))
  } catch (error) {
    return unreadable(path, error)
  }
}

/** Reads a file and decodes it; a refusal names the file. */
export const readAs = async <A>(
  path: string,
  decode: (bytes: Uint8Array) => Result<A>,
  limit?: number,
): Promise<Result<A>> => E.chain((bytes: Uint8Array) => within(path, decode(bytes)))(await readBytes(path, limit))

/** Whether `writeAtomically` can be expected to succeed: ask before long work. */
export const checkWritable = async (path: string): Promise<Result<void>> => {
  const existing = await stat(path).catch(() => undefined)
  if (path === '' || /[\\/]$/.test(path) || existing?.isDirectory()) return unwritable(path, REASONS.EISDIR)
  // The rename would put a file in the place of a device or a pipe.
  if (existing?.isFile() === false) return unwritable(path, 'it is not an ordinary file')
  try {
    await access(`${dirname(path)}/`, constants.W_OK)
    return E.right(undefined)
  } catch (error) {
    const absent = (error as NodeJS.ErrnoException).code === 'ENOENT'
    return unwritable(path, absent ? `the folder ${dirname(path)} does not exist` : reasonOf(error))
  }
}

/** Writes beside `path` and then renames, so that the path holds the old file or the new one, never a part. */
export const writeAtomically = async (path: string, data: Uint8Array | string): Promise<Result<void>> => {
  const writable = await checkWritable(path)
  if (E.isLeft(writable)) return writable
  const contents = typeof data === 'string' ? data : Buffer.from(data.buffer, data.byteOffset, data.length)
  return writeFileAtomic(path, contents).then(E.right, (error: unknown) => unwritable(path, reasonOf(error)))
}

export const sha256 = (bytes: Uint8Array | string): string => createHash('sha256').update(bytes).digest('hex')
