import { createHash, randomUUID } from 'node:crypto'
import type { Stats } from 'node:fs'
import { access, constants, open, readFile, realpath, rename, rm, stat, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import * as E from 'fp-ts/lib/Either.js'
import type { Named } from '../core/collections.js'
import { attempt, MetError, refusalOf, refuse, type Outcome } from '../core/failure.js'
import { causeOf, within } from '../core/messages.js'
import { checkLimit, LIMITS } from '../core/limits.js'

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

export const unreadable = (path: string, error: unknown): Outcome<never> =>
  refuse('Unreadable', `cannot read ${path}: ${reasonOf(error)}`, { path })

const unwritable = (path: string, reason: string): Outcome<never> =>
  refuse('Unwritable', `cannot write ${path}: ${reason}`, { path })

export const readBytes = async (path: string, limit: number = LIMITS.fileBytes): Promise<Outcome<Uint8Array>> => {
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
  decode: (bytes: Uint8Array) => Outcome<A>,
  limit?: number,
): Promise<Outcome<A>> => E.chain((bytes: Uint8Array) => within(path, decode(bytes)))(await readBytes(path, limit))

/** Whether `writeAtomically` can be expected to succeed: ask before long work. */
export const checkWritable = async (path: string): Promise<Outcome<void>> => {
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
export const writeAtomically = async (path: string, contents: Contents): Promise<Outcome<void>> => {
  const writable = await checkWritable(path)
  if (E.isLeft(writable)) return writable
  const target = await realpath(path).catch(() => path)
  const draft = join(dirname(target), `.${randomUUID()}.part`)
  try {
    await writeWhole(draft, contents, await stat(target).catch(() => undefined))
    return E.right(await rename(draft, target))
  } catch (error) {
    await rm(draft, { force: true }).catch(() => undefined)
    return error instanceof MetError ? refusalOf(error) : unwritable(path, reasonOf(error))
  }
}

export const sha256 = (bytes: Uint8Array | string): string => createHash('sha256').update(bytes).digest('hex')
