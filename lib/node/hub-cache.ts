// The hub's cache on disk, laid out as Python's huggingface_hub lays it out, so that each uses what the other fetched.
import { createWriteStream, existsSync, readFileSync, statSync } from 'node:fs'
import { mkdir, rename, rm, stat } from 'node:fs/promises'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { attemptAsync, fail, MetError } from '../core/failure.js'
import { WEIGHTS_FILE } from '../models/pretrained.js'
import { isCommit } from '../models/hub/address.js'
import type { Hashed, HubCache } from '../models/hub/fetch-model.js'
import {
  checkDownload,
  checkOnline,
  describe,
  download,
  type HubFile,
  type HubOptions,
} from '../models/hub/requests.js'
import { readBytes, readHashed, reasonOf, writeAtomically } from './files.js'
import { withLock } from './lock.js'

const { env } = process

const expanded = (path: string): string => path.replace(/^~(?=$|[\\/])/, homedir)
const isOn = (variable = ''): boolean => /^(1|on|yes|true)$/i.test(variable)
const textAt = (path: string): string | undefined => (existsSync(path) ? readFileSync(path, 'utf8').trim() : undefined)

const home = (): string => expanded(env.HF_HOME || join(env.XDG_CACHE_HOME || '~/.cache', 'huggingface'))

export const hubFolder = (): string => expanded(env.HF_HUB_CACHE || env.HUGGINGFACE_HUB_CACHE || join(home(), 'hub'))

/** The options, over what the hub's environment variables and `hf auth login` say. */
export const withEnvironment = <Options extends HubOptions>(options: Options): Options => ({
  ...options,
  endpoint: options.endpoint ?? env.HF_ENDPOINT,
  offline: options.offline ?? isOn(env.HF_HUB_OFFLINE),
  token:
    options.token ??
    (isOn(env.HF_HUB_DISABLE_IMPLICIT_TOKEN)
      ? undefined
      : env.HF_TOKEN?.trim() || textAt(expanded(env.HF_TOKEN_PATH || join(home(), 'token')))),
})

/** For what only saves work later, so that a cache which is read-only still serves. */
const tryToWrite = async (path: string, text: string): Promise<void> => {
  await mkdir(dirname(path), { recursive: true }).catch(() => undefined)
  await attemptAsync(() => writeAtomically(path, text))
}

const inCache = (repository: string, ...trail: readonly string[]): string =>
  join(hubFolder(), `models--${repository.replace('/', '--')}`, ...trail)

const pathOf = ({ repository, revision, name }: Omit<HubFile, 'mostBytes'>): string =>
  inCache(repository, 'snapshots', encodeURIComponent(revision), name)

/** Hashing the weights takes as long as using them, so each file's hash is noted until anything about the file changes. */
const noteFor = ({ repository }: HubFile, path: string): string => {
  const { ino, size, ctimeNs, mtimeNs } = statSync(path, { bigint: true })
  return inCache(repository, '.hashes', [ino, size, ctimeNs, mtimeNs].join('-'))
}

const readKept = async (file: HubFile, path: string): Promise<Hashed> => {
  const [note, { mostBytes }] = [noteFor(file, path), file]
  const sha256 = textAt(note)
  if (sha256?.length === 64) return { sha256, bytes: await readBytes(path, mostBytes) }
  const hashed = await readHashed(path, mostBytes)
  await tryToWrite(note, hashed.sha256)
  return hashed
}

/** A copy with the right hash. Python keeps large files under their hash, so any revision's copy will do. */
const keptCopy = async (file: HubFile, { offline }: HubOptions): Promise<Hashed | undefined> => {
  const paths = [pathOf(file), ...(file.sha256 ? [inCache(file.repository, 'blobs', file.sha256)] : [])]
  const present = paths.filter(existsSync)
  for (const path of present) {
    const copy = await readKept(file, path)
    if (copy.sha256 === (file.sha256 ?? copy.sha256)) return copy
  }
  return offline && present.length > 0
    ? fail('Damaged', `${present[0]} does not have the SHA-256 ${file.sha256}: go online once to replace it`)
    : undefined
}

const fetchInto = async (file: HubFile, options: HubOptions): Promise<Hashed> => {
  const sha256 = file.sha256 ?? (file.name === WEIGHTS_FILE ? (await describe(file, options)).sha256 : undefined)
  const part = `${pathOf(file)}.incomplete`
  // Only a hash can show that the start left by an earlier run belongs with the rest.
  const start = sha256 && existsSync(part) ? (await stat(part)).size : 0
  await pipeline(download(file, start, options), createWriteStream(part, { start, flags: start > 0 ? 'r+' : 'w' }))
  const fresh = await readHashed(part, file.mostBytes)
  if (fresh.sha256 === (sha256 ?? fresh.sha256)) await rename(part, pathOf(file))
  else await rm(part)
  if (start > 0 && fresh.sha256 !== sha256) return fetchInto(file, options)
  checkDownload({ ...file, sha256 }, fresh.sha256)
  await tryToWrite(noteFor(file, pathOf(file)), fresh.sha256)
  return fresh
}

const obtain: HubCache['obtain'] = async (file, options) => {
  const kept = await keptCopy(file, options)
  if (kept) return kept
  checkOnline(file, options)
  const path = pathOf(file)
  try {
    await mkdir(dirname(path), { recursive: true })
    // Another process may have fetched it while this one waited.
    return await withLock(path, options, async () => (await keptCopy(file, options)) ?? fetchInto(file, options))
  } catch (error) {
    if (error instanceof MetError) throw error
    return fail('Unwritable', `cannot write ${path}: ${reasonOf(error)}: mend that, or set HF_HOME to another folder`, {
      path,
    })
  }
}

export const diskCache: HubCache = {
  obtain,
  recall: async (repository, revision) => {
    const commit = textAt(inCache(repository, 'refs', revision))
    if (commit !== undefined && isCommit(commit)) return commit
    // A mirror that tells no commit leaves its files under the branch's own name.
    return existsSync(pathOf({ repository, revision, name: WEIGHTS_FILE })) ? revision : undefined
  },
  remember: (repository, revision, commit) => tryToWrite(inCache(repository, 'refs', revision), commit),
}
