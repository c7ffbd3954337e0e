import { createHash, randomUUID } from 'node:crypto'
import type { Stats } from 'node:fs'
import { access, constants, open, realpath, rename, rm, stat, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import type { Named } from '../core/collections.js'
import { fail, MetError } from '../core/failure.js'
import { causeOf, within } from '../core/messages.js'
import { checkLimit, LIMITS } from '../core/limits.js'
import { onDisk } from './names.js'

const REASONS: Named<string> = {
  ENOENT: 'no such file or folder',
  ENOTDIR: 'a part of the path is not a folder',
  EISDIR: 'it is a folder, not a file',
  EACCES: 'permission denied',
  EPERM: 'permission denied',
  EROFS: 'the disk is read-only',
  ENOSPC: 'the disk is full',
  EDQUOT: 'your share of the disk is full',
  EFBIG: 'the file is larger than this system allows',
  ELOOP: 'its links form a loop',
}

/** What a file system's error means, in plain words. */
export const reasonOf = (error: unknown): string =>
  REASONS[(error as NodeJS.ErrnoException).code ?? ''] ?? causeOf(error)

export const unreadable = (path: string, error: unknown): never =>
  fail('Unreadable', `cannot read ${path}: ${reasonOf(error)}`, { path })

const unwritable = (path: string, reason: string): never =>
  fail('Unwritable', `cannot write ${path}: ${reason}`, { path })

/** Large enough that few reads are needed, and small enough that one part is in cache while the next is read. */
const PART_BYTES = 2 ** 22

/** A pipe or a device has no size until it ends, so the limit is held to as the bytes arrive. */
const readWhole = async (path: string, limit: number, onPart?: (part: Uint8Array) => void): Promise<Uint8Array> => {
  const file = await open(onDisk(path))
  try {
    const { size } = await file.stat()
    checkLimit('its size in bytes', size, limit)
    // One byte more than the size lets the end be seen without a second buffer.
    const buffers = [Buffer.allocUnsafeSlow(size + 1)]
    let [filled, total, unseen] = [0, 0, new Uint8Array() as Uint8Array]
    for (;;) {
      if (filled === buffers[0].length) {
        buffers.unshift(Buffer.allocUnsafeSlow(PART_BYTES))
        filled = 0
      }
      const reading = file.read(
        buffers[0],
        filled,
        Math.min(onPart ? PART_BYTES : Infinity, buffers[0].length - filled),
        null,
      )
      onPart?.(unseen)
      const { bytesRead } = await reading
      if (bytesRead === 0) break
      checkLimit('its size in bytes', (total += bytesRead), limit)
      unseen = buffers[0].subarray(filled, (filled += bytesRead))
    }
    const { buffer, byteOffset } = buffers.length === 1 ? buffers[0] : Buffer.concat(buffers.reverse(), total)
    return new Uint8Array(buffer, byteOffset, total)
  } finally {
    await file.close()
  }
}

/** @param onPart - Sees the bytes in order, while more are being read. */
export const readBytes = async (
  path: string,
  limit: number = LIMITS.fileBytes,
  onPart?: (part: Uint8Array) => void,
): Promise<Uint8Array> =>
  within(path, () => readWhole(path, limit, onPart)).catch((error: unknown) =>
    error instanceof MetError ? Promise.reject(error) : unreadable(path, error),
  )

export const readHashed = async (
  path: string,
  limit?: number,
): Promise<{ readonly bytes: Uint8Array; readonly sha256: string }> => {
  const hash = createHash('sha256')
  const bytes = await readBytes(path, limit, (part) => hash.update(part))
  return { bytes, sha256: hash.digest('hex') }
}

/** Reads a file and decodes it; a refusal names the file. */
export const readAs = async <A>(path: string, decode: (bytes: Uint8Array) => A, limit?: number): Promise<A> => {
  const bytes = await readBytes(path, limit)
  return within(path, () => decode(bytes))
}

/** Whether `writeAtomically` can be expected to succeed: ask before long work. */
export const checkWritable = async (path: string): Promise<void> => {
  const existing = await stat(path).catch(() => undefined)
  if (path === '' || /[\\/]$/.test(path) || existing?.isDirectory()) return unwritable(path, REASONS.EISDIR)
  // The rename would put a file in the place of a device or a pipe.
  if (existing?.isFile() === false) return unwritable(path, 'it is not an ordinary file')
  // A rename needs only the folder's leave, so it would replace a file that its owner has protected.
  if (existing && (existing.mode & 0o222) === 0) return unwritable(path, 'it is read-only')
  try {
    if (existing) await access(path, constants.W_OK)
    await access(`${dirname(path)}/`, constants.W_OK)
    return undefined
  } catch (error) {
    const absent = (error as NodeJS.ErrnoException).code === 'ENOENT'
    return unwritable(path, absent ? `the folder ${dirname(path)} does not exist` : reasonOf(error))
  }
}

/** What a file is to hold: all at once, or as it arrives. */
export type Contents = string | Uint8Array | AsyncIterable<Uint8Array>

/** A disk that fills takes part of a write and reports no error, so only a call that writes the rest will do. */
const writeWhole = async (path: string, contents: Contents, replaced?: Stats): Promise<void> => {
  const file = await open(path, 'wx', replaced?.mode)
  try {
    // Only root may give a file away, and some file systems have no owners or modes.
    if (replaced) await Promise.allSettled([file.chown(replaced.uid, replaced.gid), file.chmod(replaced.mode)])
    await writeFile(file, contents)
    await file.sync()
  } finally {
    await file.close()
  }
}

/**
 * Writes beside `path` and then renames, so that the path holds the old file or the new one, never a part.
 * Contents that arrive in parts may throw a `MetError` to call the write off.
 */
export const writeAtomically = async (path: string, contents: Contents): Promise<void> => {
  await checkWritable(path)
  const target = await realpath(path).catch(() => path)
  const draft = join(dirname(target), `.${randomUUID()}.part`)
  try {
    await writeWhole(draft, contents, await stat(target).catch(() => undefined))
    return await rename(draft, target)
  } catch (error) {
    await rm(draft, { force: true }).catch(() => undefined)
    return error instanceof MetError ? Promise.reject(error) : unwritable(path, reasonOf(error))
  }
}

export const sha256 = (bytes: Uint8Array | string): string => createHash('sha256').update(bytes).digest('hex')
