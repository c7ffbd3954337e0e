// A model's file as it is kept, and the test that it must pass to be kept.
import { fail, ifAccepted } from '../../core/failure.js'
import { towerOf } from '../tower.js'
import { bytesOf, type HubOptions, type Place } from './requests.js'

export interface Hashed {
  readonly bytes: Uint8Array
  readonly sha256: string
}

/** One of a model's three files. */
export interface ModelFile {
  readonly name: string
  readonly mostBytes: number
  /** Only its tower for pictures is wanted. */
  readonly isTower?: boolean
  /** Refuses bytes that are not such a file. */
  readonly decode: (bytes: Uint8Array) => unknown
}

export interface HubFile extends Place, ModelFile {
  /** What it must hash to, where that is known. */
  readonly sha256?: string
}

/** The file's bytes from `from` on. */
export async function* download(file: HubFile, from: number, options: HubOptions): AsyncGenerator<Uint8Array> {
  if (!file.isTower) return yield* bytesOf(file, from, Infinity, options)
  const { header, begin, end } = await towerOf((begin, end) =>
    bytesOf(file, begin, end, { ...options, onProgress: undefined }),
  )
  yield header.subarray(from)
  const onProgress = (reached: number): void => options.onProgress?.(reached - begin, end - begin)
  yield* bytesOf(file, begin + Math.max(from - header.length, 0), end, { ...options, onProgress })
}

/** Refuses bytes that are not the file: by its hash, or else by reading them. */
export const checkSound = (file: HubFile, { bytes, sha256 }: Hashed): void => {
  if (file.sha256 === undefined) file.decode(bytes)
  else if (sha256 !== file.sha256) {
    const fault = `the download of ${file.name} has the SHA-256 ${sha256}, not ${file.sha256}, and was thrown away`
    fail('Damaged', `${fault}: try again, and if it recurs use another network or HF_ENDPOINT`)
  }
}

export const isSound = (file: HubFile, copy: Hashed): boolean =>
  ifAccepted(() => [checkSound(file, copy)]) !== undefined
