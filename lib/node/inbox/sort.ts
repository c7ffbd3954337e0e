import { accessSync, constants, existsSync, mkdirSync, readdirSync, rmdirSync } from 'node:fs'
import { dirname, join, parse, resolve } from 'node:path'
import { groupAlike } from '../../classifier/alike.js'
import type { Classifier } from '../../classifier/classifier.js'
import type { Input, Item } from '../../classifier/inputs.js'
import { attemptAsync, fail, ifAccepted, type Failure } from '../../core/failure.js'
import { stopIfAborted } from '../../core/progress.js'
import type { Floats } from '../../core/tensor.js'
import { expectedBy, openedQueries, type Queries } from '../classifier.js'
import { contentsOf } from '../data/folders.js'
import { reasonOf } from '../files.js'
import { onDisk } from '../names.js'
import { openCache } from '../pictures/cache.js'
import { answerEach, type AnswerOptions, type FileDecision } from './answers.js'
import { copier, type Fate } from './copies.js'
import { withLedger } from './ledger.js'
import { foldersOf, groupFolders, isUnnamedGroup, UNKNOWN } from './places.js'

export interface SortOptions extends AnswerOptions {
  /** Gathers unknown pictures that are alike into folders of their own, inside `unknown`. */
  readonly groupUnknown?: boolean
  /** Gets the decisions a few at a time, in order, and is awaited. */
  readonly onDecisions?: (decisions: readonly FileDecision[]) => unknown
}

/** How many pictures met each fate, and why each file that could not be read was passed over. */
export type Sorted = Readonly<Record<Fate, number>> & { readonly unreadable: readonly Failure[] }

/** Refuses a folder that can be neither written in nor made. */
export const checkTarget = (folder: string): void => {
  let existing = resolve(folder)
  while (!existsSync(onDisk(existing)) && existing !== dirname(existing)) existing = dirname(existing)
  try {
    accessSync(onDisk(`${existing}/`), constants.W_OK)
  } catch (error) {
    const isFile = (error as NodeJS.ErrnoException).code === 'ENOTDIR' && existing === resolve(folder)
    fail('Unwritable', `cannot copy into ${folder}: ${isFile ? 'it is a file' : reasonOf(error)}`, { path: folder })
  }
}

const removeEmptyGroups = (unknown: string): void => {
  for (const name of ifAccepted(() => contentsOf(unknown).folders.filter(isUnnamedGroup)) ?? []) {
    const folder = onDisk(join(unknown, name))
    if (readdirSync(folder).length === 0) rmdirSync(folder)
  }
}

export const sortFiles = async <I extends Input | string = Input>(
  classifier: Classifier<I>,
  queries: string | Queries,
  root: string,
  { groupUnknown = false, onDecisions, ...given }: SortOptions = {},
): Promise<Sorted> => {
  const sorted = { copied: 0, moved: 0, unchanged: 0, left: 0, unreadable: [] as Failure[] }
  const onUnreadable = (failure: Failure): void => {
    sorted.unreadable.push(failure)
    given.onUnreadable?.(failure)
  }
  const options = { cache: true, ...given, onUnreadable, outside: root }
  const folders = [UNKNOWN, ...foldersOf(classifier.classes)]
  for (const folder of ['', ...folders]) checkTarget(join(root, folder))
  const datasets = await openedQueries(queries, { ...expectedBy(classifier), ...options })
  if (datasets.some(({ kind }) => kind === 'features')) {
    fail('BadOptions', 'only picture files can be sorted into folders, and some of the queries are features')
  }
  if (datasets.length === 0) return sorted
  mkdirSync(onDisk(root), { recursive: true })
  return withLedger(root, options, async (ledger) => {
    const copy = copier(root, ledger, folders, openCache(options))
    const place = async (...request: Parameters<typeof copy>): Promise<void> => {
      stopIfAborted(options)
      const outcome = await attemptAsync(() => copy(...request))
      if (outcome._tag === 'Right') sorted[outcome.right]++
      else onUnreadable(outcome.left)
    }
    const unknowns: Item[] = []
    await answerEach(classifier, datasets, options, async (decisions, items) => {
      for (const [at, { input, label }] of decisions.entries()) {
        if (label !== null) await place(input, folders[1 + classifier.classes.indexOf(label)])
        else if (groupUnknown) unknowns.push(items[at])
        else await place(input, UNKNOWN, (present) => present.split('/')[0] === UNKNOWN)
      }
      await onDecisions?.(decisions)
    })
    const rows = unknowns.map(({ input }) => input as Floats)
    const groups = groupAlike(rows, classifier.examples)
    const names = groupFolders(groups.map(([first]) => parse(unknowns[first].field).name))
    const folderOf = new Map(groups.flatMap((group, at) => group.map((member) => [member, names[at]])))
    for (const [at, { field }] of unknowns.entries()) await place(field, folderOf.get(at) ?? UNKNOWN)
    removeEmptyGroups(join(root, UNKNOWN))
    return sorted
  })
}
