// Which methods the figures with room for only a few will show, and how they own up to the rest.
import { distinct } from '../../core/collections.js'
import { fail } from '../../core/failure.js'
import { quoted } from '../../core/messages.js'
import { methods } from '../baselines/methods.js'
import { allShown, shotsOf, shownAt, type Row, type Shown, type Study } from './findings.js'

/** One for each colour that a method can have. */
const MOST_HIGHLIGHTED = 6

/** Methods by their labels, or by their names in the tables. */
export interface FocusOptions {
  /** The methods that get a colour or a panel, at most six. By default: MET, your own, and their nearest rivals. */
  readonly highlight?: readonly string[]
  /** The method of the confusion matrix. By default MET, or else the first that is highlighted. */
  readonly confusion?: string
  /** The method that differences are taken from. By default a study's own choice, or else the first. */
  readonly against?: string
}

/** A study with the labels of its highlighted methods. A label has the same place in every study of a report. */
export interface Focused extends Study {
  readonly highlight: readonly string[]
  readonly confusion?: string
}

const RIVALS = ['met', 'snatcher', 'protonet', 'tane', 'protonet-normalised']

export const focused = (studies: readonly Study[], options: FocusOptions): Focused[] => {
  const rows = studies.flatMap(({ comparison }) => comparison)
  const labels = distinct(rows.map(({ label }) => label)).join(', ')
  const labelOf = (asked: string): string =>
    (rows.find(({ label }) => label === asked) ?? rows.find(({ name }) => name === asked))?.label ??
    fail('BadOptions', `no row is named ${quoted(asked)}: choose from ${labels}`)
  const [confusion, against] = [options.confusion, options.against].map((asked) => asked && labelOf(asked))
  const asked = distinct(options.highlight?.map(labelOf) ?? [])
  if (asked.length > MOST_HIGHLIGHTED)
    fail('BadOptions', `at most ${MOST_HIGHLIGHTED} methods can be highlighted, not ${asked.length}`)

  const rebased = studies.map((study) =>
    against && study.comparison.some(({ label }) => label === against) ? { ...study, reference: against } : study,
  )
  const rankOf = (method: string): number =>
    methods.some(({ name }) => name === method) ? [...RIVALS, method].indexOf(method) : -1
  const ranked = rebased.flatMap((study) =>
    allShown(study).map((row) => ({ ...row, rank: row.label === study.reference ? -2 : rankOf(row.result.method) })),
  )
  const usual = distinct(ranked.sort((a, b) => a.rank - b.rank).map(({ label }) => label)).slice(0, MOST_HIGHLIGHTED)
  return rebased.map((study) => ({ ...study, highlight: asked.length > 0 ? asked : usual, confusion }))
}

export const highlighted = (study: Focused, shots = shotsOf(study)[0]): Shown[] =>
  study.highlight.flatMap((label) => shownAt(study, shots).filter((row) => row.label === label))

export const without = <A extends Row>(rows: readonly A[], others: readonly Row[]): A[] =>
  rows.filter((row) => !others.some(({ label }) => label === row.label))

/** A sentence that lists some rows after `opening`, if there are any. */
export const listing = (opening: string, rows: readonly { readonly name: string }[]): string[] =>
  rows.length > 0 ? [`${opening}: ${distinct(rows.map(({ name }) => name)).join('; ')}.`] : []

/** Names each row of the comparison that is not `shown`, with the reason. */
export const omissions = (
  study: Study,
  shots: number,
  shown: readonly Row[],
  [lack, able]: readonly [lack: string, able: readonly Row[]] = ['', study.comparison],
): string[] => {
  const measured = shownAt(study, shots)
  const unable = without(measured, able)
  return [
    ...listing('Not highlighted, so not shown', without(measured, [...shown, ...unable])),
    ...listing(`Not shown, for want of ${lack}`, unable),
    ...listing(`No ${shots}-shot result`, without(study.comparison, measured)),
  ]
}

/** What a method needs for the figures of its geometry. */
export const A_SPACE = 'a space that holds both queries and prototypes'
