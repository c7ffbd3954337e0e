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

/** The answer has a column of its own, so that a class called "unknown" is never taken for a rejection. */
const cellsOf = (decision: FileDecision, isCsv = false): Named<string | number> => {
  const { input, label, confidence, runnerUp, nearest, rejection, score, threshold, vacuity, top, neighbours } =
    decision
  const answer = rejection === null ? 'known' : rejection === 'far' ? 'unknown (far)' : 'unknown'
  const words = { input: readable(input), answer, label: label ?? '' }
  const close = runnerUp ? `${runnerUp.label ?? '(unknown)'} ${percent(runnerUp.confidence)}` : ''
  const lists = {
    ...(top && { top: top.map(({ label }) => label).join('; ') }),
    ...(neighbours && { neighbours: neighbours.map(({ id }) => id).join('; ') }),
  }
  return isCsv
    ? {
        ...words,
        nearest: nearest ?? '',
        score,
        threshold,
        vacuity,
        ...lists,
        confidence: confidence ?? '',
        'runner-up': close,
      }
    : {
        ...words,
        confidence: percent(confidence),
        'runner-up': close,
        nearest: nearest ?? '',
        score: Number(score.toPrecision(4)),
        ...lists,
      }
}

interface Printer {
  readonly print: (decisions: readonly FileDecision[]) => Promise<void>
  readonly end: (unreadable: readonly Failure[]) => Promise<void>
}

/** Resolves when the text has been taken, so that a slow reader does not make it pile up. */
const write = (text: string): Promise<void> => new Promise((resolve) => process.stdout.write(text, () => resolve()))

export const decisionPrinter = (
  classifier: Classifier,
  queries: readonly Dataset[],
  { json, csv, backend }: PrintOptions & { readonly backend: string },
): Printer => {
  const { classes, threshold, rates, warnings } = classifier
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
  const asText = (rows: readonly Named<string | number>[], header: readonly string[], isFirst: boolean): string => {
    const cells = rows.map((row) => header.map((name) => String(row[name]).padEnd(widths[name] ?? 0)))
    const table = `${formatTable(header, cells)}\n`
    return isFirst ? table : table.slice(table.indexOf('\n') + 1)
  }
  let parts = 0
  const print = async (decisions: readonly FileDecision[]): Promise<void> => {
    const isFirst = parts++ === 0
    if (json) {
      const opening = `${JSON.stringify({ backend, classes, threshold, rates, warnings }).slice(0, -1)},"results":[`
      return write(`${isFirst ? opening : ','}\n${decisions.map((decision) => JSON.stringify(decision)).join(',\n')}`)
    }
    const rows = decisions.map((decision) => cellsOf(decision, csv))
    const header = Object.keys(rows[0])
    if (!csv) return write(asText(rows, header, isFirst))
    const { formatCsv } = await import('../data/tables/table.js')
    return write(formatCsv([...(isFirst ? [header] : []), ...rows.map((row) => Object.values(row))]))
  }
  const end = async (failures: readonly Failure[]): Promise<void> => {
    const unreadable = failures.map(({ path: input, message }) => ({ input, message }))
    if (json) await write(`\n],"unreadable":${JSON.stringify(unreadable)}}\n`)
  }
  return { print, end }
}
