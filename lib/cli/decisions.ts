// Prints decisions as they come, as a table, CSV or JSON.
import type { Classifier } from '../classifier/classifier.js'
import { largest, type Named } from '../core/collections.js'
import type { Dataset } from '../core/dataset.js'
import type { Failure } from '../core/failure.js'
import type { FileDecision } from '../node/inbox/answers.js'
import { readable } from '../node/names.js'
import { formatTable } from './terminal.js'

export interface PrintOptions {
  readonly json?: boolean
  readonly csv?: boolean
  readonly top?: number
  readonly neighbours?: number
}

const percent = (share: number | null): string => (share === null ? '' : `${Math.round(100 * share)}%`)

type Columns = Named<(decision: FileDecision) => string | number | null | undefined>

/** The answer has a column of its own, so that a class called "unknown" is never taken for a rejection. */
const COLUMNS: Columns = {
  input: ({ input }) => readable(input),
  answer: ({ rejection }) => (rejection === null ? 'known' : rejection === 'far' ? 'unknown (far)' : 'unknown'),
  'runner-up': ({ runnerUp }) => runnerUp && `${runnerUp.label ?? '(unknown)'} ${percent(runnerUp.confidence)}`,
  top: ({ top }) => top?.map(({ label }) => label).join('; '),
  neighbours: ({ neighbours }) => neighbours?.map(({ id }) => id).join('; '),
}

const ROUNDED: Columns = {
  ...COLUMNS,
  confidence: ({ confidence }) => percent(confidence),
  score: ({ score }) => Number(score.toPrecision(4)),
}

const headerOf = ({ csv, top, neighbours }: PrintOptions): string[] => {
  const lists = [...(top ? ['top'] : []), ...(neighbours ? ['neighbours'] : [])]
  return csv
    ? ['input', 'answer', 'label', 'nearest', 'score', 'threshold', 'vacuity', ...lists, 'confidence', 'runner-up']
    : ['input', 'answer', 'label', 'confidence', 'runner-up', 'nearest', 'score', ...lists]
}

/** Resolves when the text has been taken, so that a slow reader does not make it pile up. */
const write = (text: string): Promise<void> => new Promise((resolve) => process.stdout.write(text, () => resolve()))

export const decisionPrinter = (
  { classes, threshold, rates, warnings }: Classifier,
  queries: readonly Dataset[],
  options: PrintOptions & { readonly backend: string },
): ((decisions: readonly FileDecision[], isFirst: boolean) => Promise<void>) => {
  const { json, csv, backend } = options
  const [header, columns] = [headerOf(options), csv ? COLUMNS : ROUNDED]
  const cellsOf = (decision: FileDecision): (string | number)[] =>
    header.map((name) => columns[name]?.(decision) ?? decision[name as 'label' | 'score'] ?? '')
  const widest = (texts: readonly string[]): number => largest(['', ...texts].map(({ length }) => length))
  // The parts of one table are printed apart, so each column is as wide as it could need to be.
  const widths: Named<number> = {
    input: largest(queries.map(({ names }) => widest(names))),
    answer: 'unknown (far)'.length,
    label: widest(classes),
    'runner-up': widest([...classes, '(unknown)']) + ' 50%'.length,
    nearest: widest(classes),
    score: '-0.001234'.length,
  }
  return async (decisions, isFirst) => {
    if (json) {
      const opening = `${JSON.stringify({ backend, classes, threshold, rates, warnings }).slice(0, -1)},"results":[`
      return write(`${isFirst ? opening : ','}\n${decisions.map((decision) => JSON.stringify(decision)).join(',\n')}`)
    }
    const rows = decisions.map(cellsOf)
    if (csv) return write((await import('../data/tables/table.js')).formatCsv(isFirst ? [header, ...rows] : rows))
    const padded = rows.map((row) => row.map((cell, at) => String(cell).padEnd(widths[header[at]] ?? 0)))
    const table = `${formatTable(header, padded)}\n`
    return write(isFirst ? table : table.slice(table.indexOf('\n') + 1))
  }
}

export const endJson = (unreadable: readonly Failure[]): Promise<void> =>
  write(`\n],"unreadable":${JSON.stringify(unreadable.map(({ path: input, message }) => ({ input, message })))}}\n`)
