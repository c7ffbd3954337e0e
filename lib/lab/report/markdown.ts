import { formatEstimate } from '../evaluation/summary.js'
import type { Study } from './findings.js'
import { chaptersOf, INTERVALS_NOTE, withoutRepeats, type Cell, type TextTable } from './tables.js'

const escaped = (text: string): string => text.replace(/\p{Cc}/gu, ' ').replace(/[\\`*_[\]<>|&~#]/g, '\\$&')

const textOf = (cell: Cell): string => (typeof cell === 'string' ? escaped(cell) : formatEstimate(cell, cell))

const blocksOf = ({ title, header, groups, notes, footnotes }: TextTable): string[] => {
  const headings = header.flatMap(({ title, names }) => names.map((name) => (title ? `${title}, ${name}` : name)))
  const rule = headings.map((_, column) => (column === 0 ? '---' : '--:'))
  const lines = [headings, rule, ...groups.flat()].map((cells) => `| ${cells.map(textOf).join(' | ')} |`)
  return [`## ${escaped(title)}`, lines.join('\n'), ...[...notes, ...footnotes].map(escaped)]
}

/** The report's tables as Markdown. */
export const markdownOf = (studies: readonly Study[]): string => {
  const blocks = chaptersOf(studies).flatMap(({ title, study, tables }) => [
    ...(title === undefined ? [] : [`# ${escaped(title)}`]),
    ...(study?.facts.map(escaped) ?? []),
    ...(title === undefined ? [INTERVALS_NOTE] : []),
    ...withoutRepeats(tables).flatMap(blocksOf),
  ])
  return `${blocks.join('\n\n')}\n`
}
