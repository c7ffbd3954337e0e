import { formatEstimate } from '../evaluation/summary.js'
import type { Study } from './findings.js'
import { INTERVALS_NOTE, tablesAcross, tablesOf, withoutRepeats, type Cell, type TextTable } from './tables.js'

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
  const set = (tables: readonly TextTable[]): string[] => withoutRepeats(tables).flatMap(blocksOf)
  const blocks =
    studies.length === 1
      ? [...studies[0].facts.map(escaped), INTERVALS_NOTE, ...set(tablesOf(studies[0]))]
      : [
          INTERVALS_NOTE,
          ...set(tablesAcross(studies)),
          ...studies.flatMap((study) => [
            `# ${escaped(study.name)}`,
            ...study.facts.map(escaped),
            ...set(tablesOf(study)),
          ]),
        ]
  return `${blocks.join('\n\n')}\n`
}
