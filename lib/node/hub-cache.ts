// The hub's cache on disk, laid out as Python's huggingface_hub lays it out, so that each uses what the other fetched.
import { createReadStream, createWriteStream, existsSync, statSync } from 'node:fs'
import { mkdir, rename, rm, stat } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { attemptAsync, fail, MetError } from '../core/failure.js'
import { checkLimit } from '../core/limits.js'
import { isCommit } from '../models/hub/address.js'
import { checkSound, download, isSound, type Hashed, type HubFile, type ModelFile } from '../models/hub/download.js'
import type { HubCache } from '../models/hub/fetch-model.js'
import { checkOnline, hashOf, type HubOptions, type Place } from '../models/hub/requests.js'
import { WEIGHTS_FILE } from '../models/pretrained.js'
import { towerOf } from '../models/tower.js'
import { readChecked } from './data/heads.js'
import { readBytes, reasonOf, sha256, unreadable, writeAtomically } from './files.js'
import { hubFolder, textAt } from './hub-settings.js'
import { withLock } from './lock.js'

const readTower = async (path: string, mostBytes: number): Promise<Uint8Array> => {
  const read = (start: number, end: number): AsyncIterable<Uint8Array> =>
    createReadStream(path, { start, end: Math.max(end - 1, start), highWaterMark: 2 ** 22 })
  const { header, begin, end } = await towerOf(read)
  checkLimit('the size in bytes of its tower for pictures', end - begin, mostBytes)
  const bytes = new Uint8Array(header.length + end - begin + 1)
  let filled = header.length
  bytes.set(header)
  for await (const part of read(begin, end)) bytes.set(part, (filled += part.length) - part.length)
  return bytes.subarray(0, filled)
}

/** As much of a model's file as is wanted. */
export const readModelFile = (path: string, { name, mostBytes, isTower }: ModelFile): Promise<Uint8Array> => {
  if (!isTower) return name === WEIGHTS_FILE ? readChecked(path) : readBytes(path, mostBytes)
  return readTower(path, mostBytes).catch((error: unknown) =>
    error instanceof MetError ? Promise.reject(error) : unreadable(path, error),
  )
}

/** For what only saves work later, so that a cache which is read-only still serves. */
const tryToWrite = async (path: string, text: string): Promise<void> => {
  await mkdir(dirname(path), { recursive: true }).catch(() => undefined)
  await attemptAsync(() => writeAtomically(path, text))
}

const inCache = (repository: string, ...trail: readonly string[]): string =>
  join(hubFolder(), `models--${repository.replace('/', '--')}`, ...trail)

/** A tower is kept apart, or Python would take it for the whole file. */
const pathOf = ({ repository, revision, name }: Place, isTower = false): string =>
  inCache(repository, isTower ? '.towers' : 'snapshots', encodeURIComponent(revision), name)

/** Hashing the weights takes as long as using them, so each file's hash is noted until anything about the file changes. */
const noteFor = ({ repository }: Place, path: string): string => {
  const { ino, size, ctimeNs, mtimeNs } = statSync(path, { bigint: true })
  return inCache(repository, '.hashes', [ino, size, ctimeNs, mtimeNs].join('-'))
}

const readKept = async (file: HubFile, path: string): Promise<Hashed> => {
  const note = noteFor(file, path)
  const [bytes, noted] = [await readModelFile(path, file), textAt(note)]
  const hash = noted?.length === 64 ? noted : sha256(bytes)
  if (hash !== noted) await tryToWrite(note, hash)
  return { bytes, sha256: hash }
}

/** A sound copy. Python keeps large files under their hash, so any revision's copy will do. */
const keptCopy = async (file: HubFile, { offline }: HubOptions): Promise<Hashed | undefined> => {
  const blobs = file.sha256 ? [inCache(file.repository, 'blobs', file.sha256)] : []
  const present = [...new Set([pathOf(file, file.isTower), pathOf(file), ...blobs])].filter(existsSync)
  for (const path of present) {
    const copy = await attemptAsync(() => readKept(file, path))
    if (copy._tag === 'Right' && isSound(file, copy.right)) return copy.right
    if (offline && copy._tag === 'Right' && file.sha256 === undefined) return copy.right
  }
  return offline && present.length > 0
    ? fail('Damaged', `${present[0]} is not the file that the hub has: go online once to replace it`)
    : undefined
}

const fetchInto = async (path: string, file: HubFile, options: HubOptions): Promise<Hashed> => {
  const part = `${path}.incomplete`
  // Only a hash can show that the start left by an earlier run belongs with the rest.
  const start = file.sha256 && existsSync(part) ? (await stat(part)).size : 0
  await pipeline(download(file, start, options), createWriteStream(part, { start, flags: start > 0 ? 'r+' : 'w' }))
  const bytes = await readBytes(part, file.mostBytes)
  const fresh = { bytes, sha256: sha256(bytes) }
  if (isSound(file, fresh)) {
    await rename(part, path)
    await tryToWrite(noteFor(file, path), fresh.sha256)
    return fresh
  }
  await rm(part)
  if (start === 0) checkSound(file, fresh)
  return fetchInto(path, file, options)
}

const obtain: HubCache['obtain'] = async (file, options) => {
  const kept = await keptCopy(file, options)
  if (kept) return kept
  checkOnline(file, options)
  const path = pathOf(file, file.isTower)
  const fetchChecked = async (): Promise<Hashed> => {
    const isTold = file.sha256 === undefined && file.name === WEIGHTS_FILE && !file.isTower
    return fetchInto(path, isTold ? { ...file, sha256: await hashOf(file, options) } : file, options)
  }
  try {
    await mkdir(dirname(path), { recursive: true })
    // Another process may have fetched it while this one waited.
    return await withLock(path, options, async () => (await keptCopy(file, options)) ?? fetchChecked())
  } catch (error) {
    if (error instanceof MetError) throw error
    const remedy = 'mend that, or set HF_HOME to another folder'
    return fail('Unwritable', `cannot write ${path}: ${reasonOf(error)}: ${remedy}`, { path })
  }
}

export const diskCache: HubCache = {
  obtain,
  recall: async (repository, revision) => {
    const commit = textAt(inCache(repository, 'refs', revision))
    if (commit !== undefined && isCommit(commit)) return commit
    // A mirror that tells no commit leaves its files under the branch's own name.
    const weights = { repository, revision, name: WEIGHTS_FILE }
    return [pathOf(weights), pathOf(weights, true)].some(existsSync) ? revision : undefined
  },
  remember: (repository, revision, commit) => tryToWrite(inCache(repository, 'refs', revision), commit),
}
