import type { Named } from '../../core/collections.js'
import { formatEstimate } from '../evaluation/summary.js'
import { slugsOf, type Study } from './findings.js'
import { BOLD_NOTE, chaptersOf, type Cell, type TextTable } from './tables.js'

const GREEK = {
  ...{ α: 'alpha', β: 'beta', γ: 'gamma', δ: 'delta', ε: 'varepsilon', ζ: 'zeta', η: 'eta', θ: 'theta', ι: 'iota' },
  ...{ κ: 'kappa', λ: 'lambda', μ: 'mu', ν: 'nu', ξ: 'xi', π: 'pi', ρ: 'rho', σ: 'sigma', τ: 'tau', υ: 'upsilon' },
  ...{ φ: 'phi', χ: 'chi', ψ: 'psi', ω: 'omega', Γ: 'Gamma', Δ: 'Delta', Θ: 'Theta', Λ: 'Lambda', Ξ: 'Xi', Π: 'Pi' },
  ...{ Σ: 'Sigma', Φ: 'Phi', Ψ: 'Psi', Ω: 'Omega' },
}

/** Characters that TeX would obey, print as another, or not know. `[` and `*` would be read as part of a `\\`. */
const SPELLINGS: Named<string> = {
  ...Object.fromEntries([...'#$%&_{}'].map((sign) => [sign, `\\${sign}`])),
  ...Object.fromEntries([...'[]*'].map((sign) => [sign, `{${sign}}`])),
  ...Object.fromEntries([...'<>|'].map((sign) => [sign, `$${sign}$`])),
  ...Object.fromEntries(Object.entries(GREEK).map(([letter, name]) => [letter, `$\\${name}$`])),
  ...{ '\\': '\\textbackslash{}', '~': '\\textasciitilde{}', '^': '\\textasciicircum{}', '"': '\\texttt{\\char34}' },
  ...{ '†': '$^\\dagger$', '‡': '$^\\ddagger$', '§': '$^\\S$', '¶': '$^\\P$' },
  ...{ '±': '$\\pm$', '−': '$-$', '×': '$\\times$', '²': '$^2$', '–': '--', '`': '\\textasciigrave{}' },
}

/** Text as LaTeX prints it. Other scripts pass as they are, and need XeLaTeX or LuaLaTeX. */
export const escaped = (text: string): string =>
  [...text.normalize().replace(/\p{Cc}/gu, ' ')]
    .map((sign, at, all) => (sign === '-' && all[at + 1] === '-' ? '-{}' : (SPELLINGS[sign] ?? sign)))
    .join('')

const textOf = (cell: Cell): string => {
  if (typeof cell === 'string') return escaped(cell.replace(/^-(?=[\d.]+$)/, '−'))
  const [mean, interval] = formatEstimate(cell, cell).split(' ± ')
  return `$${cell.best ? `\\mathbf{${mean}}` : mean}$\\,{\\scriptsize$\\pm${interval}$}`
}

const line = (cells: readonly string[]): string => `${cells.join(' & ')} \\\\`

const headOf = (header: TextTable['header']): string[] => {
  const names = line(header.flatMap((columns) => columns.names.map(escaped)))
  if (header.every(({ title }) => title === undefined)) return [names]
  const titles = header.map(({ title = '', names }) => `\\multicolumn{${names.length}}{c}{${escaped(title)}}`)
  const rules = header.flatMap(({ title, names }, at) => {
    const before = header.slice(0, at).flatMap((columns) => columns.names).length
    return title === undefined ? [] : [`\\cmidrule(lr){${before + 1}-${before + names.length}}`]
  })
  return [line(titles), rules.join(' '), names]
}

const floatOf = ({ title, header, groups, notes, footnotes }: TextTable, label: string): string => {
  const figures = groups.flat(2).filter((cell) => typeof cell !== 'string')
  const units = figures.length > 0 && 'Percent, with 95% intervals.'
  const caption = [`${title}.`, units, ...notes, figures.some(({ best }) => best) && BOLD_NOTE].filter(Boolean)
  return [
    '\\begin{table}[htbp]',
    '\\centering',
    `\\caption{${escaped(caption.join(' '))}}`,
    `\\label{tab:${label}}`,
    '\\smallskip',
    // A table is shrunk only if it is wider than the text.
    '\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%',
    `\\begin{tabular}{l${'r'.repeat(header.flatMap(({ names }) => names).length - 1)}}`,
    '\\toprule',
    ...headOf(header),
    ...groups.flatMap((rows) => ['\\midrule', ...rows.map((cells) => line(cells.map(textOf)))]),
    '\\bottomrule',
    '\\end{tabular}}',
    ...(footnotes.length > 0
      ? [`\\par\\smallskip{\\footnotesize\\raggedright ${footnotes.map(escaped).join('\n')}\\par}`]
      : []),
    '\\end{table}',
  ].join('\n')
}

/** The report's tables as floats for `\input`. Each has its own caption and footnotes, so it can be cut out alone. */
export const latexOf = (studies: readonly Study[]): string => {
  const tables = chaptersOf(studies).flatMap(({ title, tables }) =>
    tables.map((table) => (title === undefined ? table : { ...table, title: `${title}: ${table.title}` })),
  )
  const labels = slugsOf(tables.map(({ title }) => title))
  const comments = ['Needs \\usepackage{booktabs,graphicx}.', ...studies.flatMap(({ facts }) => facts)]
  const head = comments.map((comment) => `% ${comment.replace(/\p{Cc}|\^(?=\^)/gu, ' ')}`).join('\n')
  return `${[head, ...tables.map((table, at) => floatOf(table, labels[at]))].join('\n\n')}\n`
}
