// Where each copy in a sorted folder was put, which is how a move by hand is told from ours. A line is added before
// each copy or move, and one more when a run ends. So only a last line can be untrue, and the disk shows whether it is.
import { appendFileSync, existsSync, lstatSync, readFileSync, rmSync, truncateSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'
import * as v from 'valibot'
import { fail, MetError } from '../../core/failure.js'
import type { Watch } from '../../core/progress.js'
import { contentsOf } from '../data/folders.js'
import { reasonOf } from '../files.js'
import { withLock } from '../lock.js'
import { onDisk } from '../names.js'

export const LEDGER = '.met-sorted.jsonl'

/** A copy has this name until it is whole. */
export const DRAFT = '.met-copy.part'

const ENDING = '{"version":1}\n'

/** Relative to the sorted folder, with `/` between names. */
const Inside = v.pipe(
  v.string(),
  v.check((path) => !path.split(/[\\/]/).includes('..')),
)

const Line = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    /** The picture's SHA-256 and its name in the inbox. */
    key: v.string(),
    /** For a companion, what follows the picture's stem in its name. */
    suffix: v.optional(v.pipe(v.string(), v.regex(/^[^\\/]*$/))),
    digest: v.string(),
    path: Inside,
    /** The original, if that lies inside the sorted folder too. */
    source: v.optional(Inside),
    /** The copy was once missing from its place, or was there before us: someone else has charge of it. */
    theirs: v.optional(v.literal(true)),
    /** It has been learned from, so wherever it goes next is a lesson too. */
    taught: v.optional(v.literal(true)),
  }),
)

export type Entry = Readonly<v.InferOutput<typeof Line>>

export interface Ledger {
  /** By key, each picture's entry under the suffix '', and its companions'. */
  readonly families: ReadonlyMap<string, ReadonlyMap<string, Entry>>
  /** The last entry that had each path. */
  readonly paths: ReadonlyMap<string, Entry>
  /** The entry of the file at a path, if we put it there and it has never left. */
  readonly own: (path: string) => Entry | undefined
  readonly note: (entry: Entry) => void
}

export const pathInside = (root: string, path: string): string => relative(root, path).replaceAll(sep, '/')

export const isTaken = (path: string): boolean => lstatSync(onDisk(path), { throwIfNoEntry: false }) !== undefined

const entryIn = (line = ''): Entry | undefined => {
  const parsed = v.safeParse(Line, line)
  return parsed.success ? parsed.output : undefined
}

/** The lines that are true, after undoing what a run that was killed had only begun. */
const recover = (root: string, file: string | Buffer): string[] => {
  if (!existsSync(file)) return []
  const { files, folders } = contentsOf(root)
  // Whoever empties the folder wants to start again.
  const lines: string[] = (files.length + folders.length > 0 && readFileSync(file, 'utf8').match(/[^\n]*\n/g)) || []
  const last = entryIn(lines.at(-1))
  if (last) rmSync(onDisk(join(root, dirname(last.path), DRAFT)), { force: true })
  if (last && !isTaken(join(root, last.path))) lines.pop()
  truncateSync(file, Buffer.byteLength(lines.join('')))
  return lines
}

const useLedger = async <A>(root: string, work: (ledger: Ledger) => Promise<A>): Promise<A> => {
  const file = onDisk(join(root, LEDGER))
  const [families, paths] = [new Map<string, Map<string, Entry>>(), new Map<string, Entry>()]
  const hold = (entry: Entry): void => {
    families.set(entry.key, (families.get(entry.key) ?? new Map<string, Entry>()).set(entry.suffix ?? '', entry))
    paths.set(entry.path, entry)
  }
  const own: Ledger['own'] = (path) => {
    const entry = paths.get(path)
    return entry && !entry.theirs && families.get(entry.key)?.get(entry.suffix ?? '') === entry ? entry : undefined
  }
  const lines = recover(root, file)
  let isEnded = (lines.at(-1) ?? ENDING) === ENDING
  const note = (entry: Entry): void => {
    appendFileSync(file, `${JSON.stringify(entry, Object.keys(entry).sort())}\n`)
    isEnded = false
    hold(entry)
  }
  lines.flatMap((line) => entryIn(line) ?? []).forEach(hold)
  for (const [path, entry] of paths) if (own(path) && !isTaken(join(root, path))) note({ ...entry, theirs: true })
  const result = await work({ families, paths, own, note })
  if (!isEnded) appendFileSync(file, ENDING)
  return result
}

/** Runs `work` as the only process that changes the folder. */
export const withLedger = <A>(root: string, watch: Watch, work: (ledger: Ledger) => Promise<A>): Promise<A> =>
  withLock(join(root, LEDGER), watch, () => useLedger(root, work)).catch((error: unknown) => {
    if (error instanceof MetError || !(error instanceof Error && 'syscall' in error)) throw error
    return fail('Unwritable', `cannot sort into ${root}: ${reasonOf(error)}`, { path: root })
  })
