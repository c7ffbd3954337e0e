import type { Catalogue, Part, Split, SplitEntry } from '../core/dataset.js'
import { fail } from '../core/failure.js'

/** The classes that episodes draw from, by number: those that play known, unknown, or either. */
export interface ClassPool {
  readonly closed: readonly number[]
  readonly open: readonly number[]
  readonly either: readonly number[]
}

const ascending = (labels: readonly number[]): number[] => [...labels].sort((a, b) => a - b)

export const poolClasses = ({ closed, open, either }: ClassPool): number[] => ascending([...closed, ...open, ...either])

/** The same classes with no fixed roles, so that each episode draws its opponents afresh. */
export const withFreshOpponents = (pool: ClassPool): ClassPool => ({ closed: [], open: [], either: poolClasses(pool) })

/** The same classes, with these as the opponents and all others known. */
export const withOpponents = (pool: ClassPool, opponents: readonly number[]): ClassPool => ({
  closed: poolClasses(pool).filter((label) => !opponents.includes(label)),
  open: ascending(opponents),
  either: [],
})

type Classes = Pick<Catalogue, 'classes'> & Partial<Catalogue>

/** Each class's number by its name, and by a name such as `test/house` if all its items lie in that one split folder. */
const numbersOf = ({ classes, labels = [], splitFolders = [] }: Classes): Map<string, number> => {
  const folders = classes.map(() => new Set<string>())
  splitFolders.forEach((folder, item) => folders[labels[item]].add(folder))
  const joined = folders.flatMap((own, label) =>
    own.size === 1 ? [[`${[...own][0]}/${classes[label]}`, label] as const] : [],
  )
  return new Map([...joined, ...classes.map((name, label) => [name, label] as const)])
}

/** The classes of one part of a split. With no split, every class belongs to the part and may play either role. */
export const classPool = (data: Classes, split: Split | undefined, part: Part): ClassPool => {
  if (split === undefined) return { closed: [], open: [], either: [...data.classes.keys()] }
  const entries = split.filter((entry) => entry.part === part)
  if (entries.length === 0) return fail('TooLittleData', `the split has no ${part} classes`, { part })
  const numbers = numbersOf(data)
  const absent = entries.filter(({ name }) => !numbers.has(name))
  if (absent.length > 0) {
    const [{ name }] = absent
    const others = absent.length > 1 ? `, nor ${absent.length - 1} more of its ${entries.length} ${part} classes` : ''
    return fail('BadData', `the data do not have the split's class ${JSON.stringify(name)}${others}`, { name })
  }
  const playing = (role: SplitEntry['role']): number[] =>
    ascending(entries.filter((entry) => entry.role === role).map(({ name }) => numbers.get(name) as number))
  return { closed: playing('closed'), open: playing('open'), either: playing(undefined) }
}
