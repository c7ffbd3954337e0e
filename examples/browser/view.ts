import type { Classifier, Explanation, Picture, ThresholdSource } from 'meta-evidential-transformer'
import { acceptDrops, byId, canvasOf, element, withShare } from './dom.js'

/** All that the page shows. */
export interface State {
  /** With the threshold that was fitted to its examples. */
  readonly classifier: Classifier
  /** The threshold that the slider was moved to, if it was. */
  readonly threshold?: number
  /** For show only: a classifier keeps its examples' features, not their pictures. */
  readonly thumbnails: ReadonlyMap<string, readonly HTMLCanvasElement[]>
  readonly query?: Picture
}

export interface ClassActions {
  readonly addDrawing: (label: string) => void
  readonly addFiles: (label: string, files: readonly File[]) => void
  readonly remove: (label: string) => void
}

const brief = (value: number): string => String(Number(value.toPrecision(3)))
const short = (weight: number): string =>
  weight < 1000 ? weight.toFixed(weight < 10 ? 2 : 0) : weight.toExponential(0).replace('+', '')
const percent = (share: number): string => `${(100 * share).toFixed(0)}%`
const chosenIf = (chosen: boolean): string => (chosen ? 'chosen' : '')

export const thumbnailOf = (picture: Picture): HTMLCanvasElement => {
  const scale = 105 / Math.min(picture.width, picture.height)
  const [width, height] = [picture.width, picture.height].map((length) => Math.round(scale * length))
  const small = element('canvas', { width, height })
  small.getContext('2d')?.drawImage(canvasOf(picture), 0, 0, width, height)
  return small
}

const MOST_PLACEHOLDERS = 11

export const showClasses = (
  { classifier, thumbnails }: State,
  answer: Explanation | undefined,
  actions: ClassActions,
): void =>
  byId('classes').replaceChildren(
    ...classifier.examples.map(({ label, features: { shape } }) => {
      const shown = thumbnails.get(label) ?? []
      const unseen = Array.from({ length: Math.min(shape[0] - shown.length, MOST_PLACEHOLDERS) }, () =>
        element('span', { title: 'A saved classifier holds features, not pictures' }),
      )
      const button = (className: string, text: string, title: string, act: (label: string) => void): HTMLElement =>
        element('button', { className, title, ariaLabel: title, onclick: () => act(label) }, text)
      const row = element(
        'li',
        { className: chosenIf(label === answer?.label) },
        element(
          'div',
          { className: 'row' },
          element('b', {}, label),
          element('small', {}, `${shape[0]} example${shape[0] === 1 ? '' : 's'}`),
          button('remove', '×', `Remove ${label}`, actions.remove),
        ),
        element(
          'div',
          { className: 'samples' },
          ...unseen,
          ...shown,
          button('add', '+', `Add the drawing to ${label}`, actions.addDrawing),
        ),
      )
      acceptDrops(row, (files) => actions.addFiles(label, files))
      return row
    }),
  )

const reasonFor = ({ rejection, nearest }: Explanation): string =>
  ({
    kept: 'The nearest class, and the score is within the threshold.',
    score: `Nearest to ${nearest}, but the score is over the threshold.`,
    far: `Nearest to ${nearest}, but far beyond every example.`,
    empty: 'Nothing has been taught yet.',
  })[rejection ?? 'kept']

export const showVerdict = (answer: Explanation | undefined): void => {
  byId('verdict').className = answer === undefined ? '' : answer.label === null ? 'unknown' : 'known'
  byId('label').textContent = answer === undefined ? '…' : (answer.label ?? 'unknown')
  byId('reason').textContent = answer === undefined ? 'Draw something, or choose a sample.' : reasonFor(answer)
}

const sourceText = ({ keep, threshold: { source, samples } }: Classifier): string =>
  (
    ({
      'held-out': `fitted to keep ${percent(keep)} of ${samples} held-out examples`,
      'leave-one-out': `fitted to keep ${percent(keep)}, leaving out ${samples} examples in turn`,
      manual: 'as saved',
      none: '',
    }) as Partial<Record<ThresholdSource, string>>
  )[source] ?? `a fallback (${source})`

/** @param lowest - The least score of an enrolled example. Scores have no natural zero, so the axis starts there. */
export const showThreshold = (
  { classifier, threshold }: State,
  lowest: number,
  answer: Explanation | undefined,
): void => {
  const fitted = classifier.threshold.value
  const unit = Math.abs(fitted - lowest) || 1
  const [min, max] = [Math.min(lowest, fitted) - unit / 4, fitted + 4 * unit]
  const place = (value: number): number => (value - min) / (max - min)
  const value = threshold ?? fitted
  Object.assign(byId<HTMLInputElement>('threshold'), { min, max, value })
  withShare(byId('axis'), place(value), '--cut')
  byId('threshold-value').textContent = `threshold ${brief(value)}`
  byId('source').textContent = threshold === undefined ? sourceText(classifier) : 'set by you'
  byId('refit').hidden = threshold === undefined
  byId('score').hidden = answer === undefined || answer.nearest === null
  if (answer) withShare(byId('score'), place(answer.score), '--at').textContent = `score ${brief(answer.score)}`
}

export const showEvidence = (classes: readonly string[], answer: Explanation | undefined): void => {
  if (answer === undefined) return byId('evidence').replaceChildren()
  const most = Math.max(...answer.evidence)
  const number = (text: string): HTMLElement => element('span', { className: 'number' }, text)
  byId('evidence').replaceChildren(
    ...classes.flatMap((label, n) => [
      element('span', {}, label),
      withShare(element('div', { className: `bar ${chosenIf(label === answer.nearest)}` }), answer.evidence[n] / most),
      number(answer.evidence[n].toPrecision(3)),
      element('small', { className: 'number' }, percent(answer.belief[n])),
    ]),
    element('small', {}, 'vacuity'),
    element('small', {}, 'belief left unspent'),
    number(''),
    element('small', { className: 'number' }, percent(answer.vacuity)),
  )
}

export const showAttention = (classes: readonly string[], answer: Explanation | undefined): void => {
  byId('attention').hidden = answer?.attention === undefined
  if (answer?.attention === undefined) return
  const { attention, nearest, ratio, scoreName } = answer
  const most = [...attention.before.flat(), ...attention.after.flat()].reduce((a, b) => Math.max(a, b))
  const heading = (label: string, scope: string): HTMLElement =>
    element('th', { scope, className: chosenIf(label === nearest) }, label === nearest ? 'query' : label)
  const cell = (weight: number): HTMLElement =>
    withShare(element('td', { className: weight > most / 2 ? 'dark' : '' }, short(weight)), weight / most)
  const unused = scoreName === 'vacuity' ? '. This model scores by vacuity, so r does not decide.' : ''
  byId('ratio').textContent = `r = ε / EVR = ${brief(ratio)}${unused}`
  for (const moment of ['before', 'after'] as const) {
    byId(moment).replaceChildren(
      element('caption', {}, `${moment} Eq. 14`),
      element('tr', {}, element('th'), ...classes.map((label) => heading(label, 'col'))),
      ...attention[moment].map((row, n) => element('tr', {}, heading(classes[n], 'row'), ...row.map(cell))),
    )
  }
}

export const showWarnings = ({ warnings }: Classifier, answer: Explanation | undefined): void =>
  byId('warnings').replaceChildren(
    ...[...warnings, ...(answer?.warnings ?? [])].map(({ message }) => element('li', {}, `Note: ${message}.`)),
  )
