import { fstatSync, readSync } from 'node:fs'
import pMap from 'p-map'
import type { DataOptions } from '../../core/dataset.js'
import { attempt, attemptAsync, fail, MetError, type Failure } from '../../core/failure.js'
import { isOwnFile, OVERLAPPED_DECODES, pictureAt, withFile, type Source } from './sources.js'

const MOST_NAMED = 10

/** How long a refusal may be put off to find more bad pictures. */
const SEARCH_MILLISECONDS = 3000

/** Larger sets are benchmarks, of which a job often reads only a part. */
const MOST_GLANCED_AT = 20_000

/** Once this many files with unusual ends have proved sound, the ends are taken for their format's or their camera's. */
const FALSE_ALARMS = 16

const THUMBNAIL = { size: 1, mean: [0], std: [1] }

const ends = Buffer.alloc(16)

/** Whether a file ends as a whole PNG, JPEG or WebP does. It only chooses what to decode first: the decoder judges. */
const looksWhole = ({ path }: Source): boolean => {
  const glance = attempt(() =>
    withFile(path, (file) => {
      const { size } = fstatSync(file)
      if (size < ends.length) return false
      readSync(file, ends, 0, 8, 0)
      readSync(file, ends, 8, 8, size - 8)
      return /^\x89PNG.{4}IEND|^\xff\xd8.*\xff\xd9$/s.test(ends.toString('latin1')) || ends.readUInt32LE(4) === size - 8
    }),
  )
  return glance._tag === 'Right' && glance.right
}

export const isOfOnePicture = ({ _tag }: { readonly _tag: string }): boolean =>
  ['BadPicture', 'TooLarge', 'Unreadable'].includes(_tag)

type Faults = Map<Source, Failure>

/** Decodes pictures until `isEnough`, noting each one's fault. Gives how many it tried. */
const decodeEach = async (
  sources: readonly Source[],
  faults: Faults,
  isEnough: (tried: number) => boolean,
): Promise<number> => {
  let tried = 0
  const decode = async (source: Source): Promise<void> => {
    if (isEnough(tried)) return
    tried++
    const outcome = await attemptAsync(() => pictureAt(source, THUMBNAIL))
    if (outcome._tag === 'Left' && isOfOnePicture(outcome.left)) faults.set(source, outcome.left)
  }
  await pMap(sources, decode, { concurrency: OVERLAPPED_DECODES })
  return tried
}

const inFiles = (sources: readonly Source[]): Source[] => sources.filter(isOwnFile)

/** Refuses with all the bad pictures that a few seconds can find, the `suspects` first. */
const refuseAll = async (files: readonly Source[], suspects: readonly Source[], known: Failure): Promise<never> => {
  const [faults, deadline] = [new Map() as Faults, performance.now() + SEARCH_MILLISECONDS]
  const tried = await decodeEach([...new Set([...suspects, ...files])], faults, () => performance.now() > deadline)
  const inOrder = files.flatMap((source) => faults.get(source) ?? [])
  const all = inOrder.some(({ message }) => message === known.message) ? inOrder : [...inOrder, known]
  const count = `${tried < files.length ? 'at least ' : ''}${all.length} of the ${files.length} pictures cannot be read`
  const more = all.length > MOST_NAMED ? [`and ${all.length - MOST_NAMED} more`] : []
  const lines = [...all.slice(0, MOST_NAMED).map(({ message }) => message), ...more]
  const message = all.length === 1 ? known.message : `${count}: ${lines.join('; ')}`
  return fail(all[0]._tag, message, { path: all[0].path, field: 'skipBad' })
}

const suspectsAmong = (files: readonly Source[]): Source[] =>
  files.slice(0, MOST_GLANCED_AT).filter((source) => !looksWhole(source))

/** Throws `error` again. If it is one picture's fault, it then names the set's other bad pictures too. */
export const refuseBadPictures = async (sources: readonly Source[], error: unknown): Promise<never> => {
  const failure = error instanceof MetError ? (error.failure as Failure) : undefined
  const files = inFiles(sources)
  if (!failure || !isOfOnePicture(failure) || failure.field === 'skipBad' || files.length === 0) throw error
  return refuseAll(files, suspectsAmong(files), failure)
}

/**
 * The pictures to work with. With `skipBad` each is decoded, and the bad ones become warnings. Otherwise those that
 * look damaged are, so that the usual faults are refused before any work.
 */
export const soundPictures = async <A extends Source>(
  sources: readonly A[],
  { skipBad, onWarning }: DataOptions,
): Promise<readonly A[]> => {
  const [files, faults] = [inFiles(sources), new Map() as Faults]
  const suspects = skipBad ? files : files.length > MOST_GLANCED_AT ? [] : suspectsAmong(files)
  await decodeEach(suspects, faults, (tried) => !skipBad && (faults.size > 0 || tried >= FALSE_ALARMS))
  const [first] = faults.values()
  if (first !== undefined && !skipBad) return refuseAll(files, suspects, first)
  const skipped = files.flatMap((source) => faults.get(source)?.message ?? [])
  if (skipped.length === sources.length) fail('TooLittleData', `none of the pictures can be read: ${skipped[0]}`)
  const count = `${skipped.length} of the ${sources.length} pictures cannot be read, and ${skipped.length > 1 ? 'are' : 'is'} left out`
  for (const message of skipped.length > 0 ? [...skipped, count] : []) onWarning?.({ _tag: 'LeftOut', message })
  return sources.filter((source) => !faults.has(source))
}
