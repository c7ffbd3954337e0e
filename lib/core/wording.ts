import { quoted } from './messages.js'

const MOST_LISTED = 6

/** Some names in a sentence. Of many, it gives the first two and the last. */
export const listed = (names: readonly string[], conjunction = 'and'): string => {
  const [first, last] = [names.slice(0, -1), quoted(names.at(-1) ?? '')]
  if (names.length > MOST_LISTED) return `${first.slice(0, 2).map(quoted).join(', ')} … ${last}`
  return first.length === 0 ? last : `${first.map(quoted).join(', ')} ${conjunction} ${last}`
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`

/** Says how a file was read. `features` and `label` say where they were found. */
export const readingOf = (width: number, features: string, label?: string, others: readonly string[] = []): string =>
  [
    ...(label === undefined ? [] : [`label: ${label}`]),
    `${counted(width, 'feature')}: ${features}`,
    ...(others.length === 0 ? [] : [`passed over: ${others.slice(0, 20).map(quoted).join(', ')}`]),
  ].join('; ') + (others.length > 20 ? ` and ${others.length - 20} more` : '')
