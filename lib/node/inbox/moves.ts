// What a person has taught by moving pictures about in a sorted folder.
import { existsSync } from 'node:fs'
import { join, posix, resolve, sep } from 'node:path'
import type { Classifier } from '../../classifier/classifier.js'
import { groupedBy } from '../../classifier/examples.js'
import type { Input } from '../../classifier/inputs.js'
import { fail, ifAccepted, type Failure } from '../../core/failure.js'
import { stopIfAborted } from '../../core/progress.js'
import type { FileOptions } from '../classifier.js'
import { filesUnder, isPictureName, leftOut } from '../data/folders.js'
import { onDisk } from '../names.js'
import { digestOf, openCache } from '../pictures/cache.js'
import { teachFiles } from '../teaching.js'
import { isTaken, LEDGER, pathInside, withLedger, type Entry } from './ledger.js'
import { labelsByFolder } from './places.js'

/** An example's id is the end of its path. */
const isEnrolledFrom = ({ examples }: Classifier<never>): ((path: string) => boolean) => {
  const ids = new Set(examples.flatMap(({ id }) => (id.includes(sep) ? id : [])))
  return (path) =>
    resolve(path)
      .split(sep)
      .some((_, at, names) => ids.has(names.slice(at).join(sep)))
}

/** A move is a picture that `sortFiles` put in `root`, and that now lies under another answer. */
export const learnMoves = async <I extends Input | string = Input>(
  classifier: Classifier<I>,
  root: string,
  options: FileOptions = {},
): Promise<Classifier<I>> => {
  if (!existsSync(onDisk(join(root, LEDGER)))) {
    const reason = 'nothing has been sorted into it, so no move can be seen'
    fail('TooLittleData', `cannot learn from ${root}: ${reason}. To enrol all that it holds, add it`, { path: root })
  }
  const [labelOf, isEnrolled] = [labelsByFolder(classifier.classes), isEnrolledFrom(classifier)]
  const cache = openCache({ ...options, cache: options.cache ?? true })
  const warn = (message: string): void => options.onWarning?.({ _tag: 'LeftOut', message })
  const lessons = await withLedger(root, options, async ({ families, own, note }) => {
    const entries = [...families.values()].flatMap((family) => family.get('') ?? [])
    const inboxes = new Set(entries.flatMap(({ source }) => source?.split('/')[0] ?? []))
    const byContent = groupedBy(entries, ({ digest }) => digest)
    const missing = entries.filter(({ path }) => !isTaken(join(root, path)))
    const byName = groupedBy(missing, ({ path }) => posix.basename(path))
    /** A picture that was also retouched, or tagged, has only its name left. */
    const originOf = (path: string, name: string): Entry | undefined => {
      const twins = byContent.get(ifAccepted(() => digestOf(path, cache)) ?? '') ?? byName.get(name) ?? []
      return twins.find(({ theirs }) => theirs) ?? twins.at(0)
    }
    const [moves, foreign] = [[] as { path: string; label: string | null }[], [] as string[]]
    for (const path of filesUnder(root)) {
      stopIfAborted(options)
      const inside = pathInside(root, path)
      const { dir: folder, base: name } = posix.parse(inside)
      if (folder === '' || own(inside) || inboxes.has(folder.split('/')[0])) continue
      const [origin, label] = [originOf(path, name), labelOf(folder)]
      if (origin === undefined && isPictureName(name)) foreign.push(path)
      if (origin === undefined || (!origin.taught && label === labelOf(posix.dirname(origin.path)))) continue
      // A class that was renamed since it learned this leaves a folder of its old name.
      if (label !== null && !classifier.classes.includes(label) && isEnrolled(path)) continue
      if (!origin.taught) note({ ...origin, taught: true })
      moves.push({ path, label })
    }
    leftOut(foreign, 'a picture that was never sorted', 'pictures that were never sorted').forEach(warn)
    return moves
  })
  const forgiving = { ...options, onUnreadable: ({ message }: Failure): void => warn(message) }
  return teachFiles(classifier, lessons, forgiving)
}
