import { PARTS, type Split, type SplitEntry } from '../core/dataset.js'
import { formatTable } from './terminal.js'

const ROLES = ['closed', 'open', undefined] as const
const PAPER_WAYS = 5
const MOST_LISTED = 40

const playing = (entries: Split, role: SplitEntry['role']): Split => entries.filter((entry) => entry.role === role)

/** For a split that was read and not made: what its groups say of an open class. */
const kinship = (split: Split, { part, group }: SplitEntry): string => {
  const sibling = group && playing(split, 'closed').find((entry) => entry.part === part && entry.group === group)
  return sibling ? `like ${sibling.name}: both in ${group}` : ''
}

/** Each part's counts, whether they allow the paper's episodes, and what each open class resembles. */
export const explainSplit = (split: Split, reasons: ReadonlyMap<string, string>): string => {
  const counts = PARTS.map((part) => {
    const entries = split.filter((entry) => entry.part === part)
    const [closed, open, either] = ROLES.map((role) => playing(entries, role).length)
    const enough = Math.min(closed, open) + either >= PAPER_WAYS && entries.length >= 2 * PAPER_WAYS
    return [part, ...[entries.length, closed, open, either].map(String), enough ? 'yes' : 'too few classes']
  })
  const open = PARTS.flatMap((part) => playing(split, 'open').filter((entry) => entry.part === part))
  const listed = open
    .slice(0, MOST_LISTED)
    .map((entry) => [entry.name, entry.part, reasons.get(entry.name) ?? kinship(split, entry)])
  return [
    formatTable(['part', 'classes', 'closed', 'open', 'either', '5 + 5 ways'], counts),
    'In an episode, closed classes play known and open ones unknown; the others are drawn for either role each time.',
    ...(open.length > 0 ? [formatTable(['open class', 'part', 'why'], listed)] : []),
    ...(open.length > MOST_LISTED ? [`${open.length - MOST_LISTED} more open classes are not shown.`] : []),
  ].join('\n\n')
}
