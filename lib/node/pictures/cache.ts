// What was learned of files, kept between runs: one small file for each entry, so that processes share it without a
// lock, and one that is killed loses nothing. Any entry may be missing or damaged.
import { createHash } from 'node:crypto'
import {
  fstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs'
import { createRequire } from 'node:module'
import { homedir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { deserialize, serialize } from 'node:v8'
import { crc32 } from 'node:zlib'
import type { Watch } from '../../core/progress.js'
import { fingerprintOf } from '../../models/provenance.js'
import { isBackboneWeight } from '../../vision/backbones/backbone.js'
import type { Encoder } from '../../vision/backbones/embed.js'
import { reasonOf, sha256 } from '../files.js'
import { withFile } from './sources.js'

export interface CacheOptions extends Watch {
  /** Whether to keep the features of picture files between runs, in the folder that `MET_FEATURE_CACHE` names. */
  readonly cache?: boolean
}

/** Keys are SHA-256 in hexadecimal. */
export interface Cache {
  readonly get: <A>(key: string) => A | undefined
  readonly put: (key: string, value: unknown) => void
}

const [MOST_BYTES, SHELVES, DISK_BLOCK] = [2 ** 30, 256, 4096]

/** A shelf is trimmed at a process's first write to it, and then once in this many. */
const WRITES_BETWEEN_TRIMS = 64

/** Removes the entries that were used longest ago. */
const trim = (shelf: string, room: number): void => {
  const entries = readdirSync(shelf).flatMap((name) => {
    const stats = /^[\da-f]{62}$/.test(name) && statSync(join(shelf, name), { throwIfNoEntry: false })
    return stats ? { name, used: stats.mtimeMs, bytes: DISK_BLOCK * Math.ceil(stats.size / DISK_BLOCK) } : []
  })
  for (const { name, bytes } of entries.sort((a, b) => b.used - a.used)) {
    if ((room -= bytes) < 0) rmSync(join(shelf, name), { force: true })
  }
}

/** The user's cache, unless it is turned off. One that cannot be written only draws a warning. */
export const openCache = ({ cache, onWarning }: CacheOptions, mostBytes = MOST_BYTES): Cache | undefined => {
  const { MET_FEATURE_CACHE: chosen, XDG_CACHE_HOME: caches } = process.env
  if (!cache || chosen === 'off') return undefined
  const folder = chosen || join(caches || join(homedir(), '.cache'), 'meta-evidential-transformer', 'features')
  const pathOf = (key: string): string => join(folder, key.slice(0, 2), key.slice(2))
  const writes = new Map<string, number>()
  let isWritable = true
  const writing = (write: () => void): void => {
    try {
      if (isWritable) write()
    } catch (error) {
      isWritable = false
      const message = `cannot keep features in ${folder}: ${reasonOf(error)}, so the next run embeds them again`
      onWarning?.({ _tag: 'NoCache', message })
    }
  }
  const get = <A>(key: string): A | undefined => {
    let value: A | undefined
    try {
      const entry = readFileSync(pathOf(key))
      if (entry.readUInt32BE() === crc32(entry.subarray(4))) value = deserialize(entry.subarray(4)) as A
      utimesSync(pathOf(key), new Date(), new Date())
    } catch {
      // It is absent, or read-only.
    }
    return value
  }
  const put: Cache['put'] = (key, value) =>
    writing(() => {
      const [shelf, entry] = [dirname(pathOf(key)), Buffer.concat([Buffer.alloc(4), serialize(value)])]
      const count = writes.get(shelf) ?? 0
      entry.writeUInt32BE(crc32(entry.subarray(4)))
      mkdirSync(shelf, { recursive: true, mode: 0o700 })
      writeFileSync(pathOf(key), entry)
      if (count % WRITES_BETWEEN_TRIMS === 0) trim(shelf, mostBytes / SHELVES)
      writes.set(shelf, count + 1)
    })
  return { get, put }
}

/** Files are hashed in parts of this size. One that fits is hashed sooner than its hash is looked up. */
const part = Buffer.allocUnsafe(2 ** 18)

/** Some disks tell the time to two seconds, so a file that changed more lately could change again unseen. */
const SETTLING_MILLISECONDS = 2000

/** The SHA-256 of a file. A large one is read again only if its identity, size or times have changed. */
export const digestOf = (path: string, given?: Cache): string =>
  withFile(path, (file) => {
    const { dev, ino, size, mtimeMs, ctimeMs } = fstatSync(file)
    const cache = size > part.length && Date.now() - ctimeMs > SETTLING_MILLISECONDS ? given : undefined
    const key = cache ? sha256(JSON.stringify([resolve(path), dev, ino, size, mtimeMs, ctimeMs])) : ''
    const known = cache?.get<string>(key)
    if (known !== undefined) return known
    const hash = createHash('sha256')
    for (let read; (read = readSync(file, part)) > 0;) hash.update(part.subarray(0, read))
    const digest = hash.digest('hex')
    cache?.put(key, digest)
    return digest
  })

/** All that a picture's features depend on, besides the picture. */
export const recipeOf = ({ model }: Encoder, engine: string): string => {
  const { version } = createRequire(import.meta.url)('../../../package.json') as { version: string }
  const { weights, origin, preprocessing, transformer } = model
  const hash = createHash('sha256')
  const names = origin ? [] : Object.keys(weights).filter(isBackboneWeight)
  for (const name of names.sort()) hash.update(weights[name].data)
  // A model that was saved and read again may list its settings in another order.
  const settings = Object.entries({ ...preprocessing, ...transformer }).filter(([, value]) => value !== undefined)
  const about = [version, engine, fingerprintOf(model), origin?.sha256, settings.sort()]
  return hash.update(JSON.stringify(about)).digest('hex')
}
