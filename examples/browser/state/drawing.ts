// The pad. Its strokes are not saved, but Undo takes back those that came after the last change.
import { computed, effect, signal } from '@preact/signals'
import { drawn, KNOWN, type Stroke } from '../../glyphs/shapes.js'
import { strokes, subject } from './answers.js'
import { lastStep, modelKey, otherSide, travel, type Side } from './history.js'
import { history } from './keeping.js'
import { dismiss } from './notice.js'
import { teachClasses } from './teaching.js'

type Drawing = readonly Stroke[] | undefined

const drafts = signal<Record<Side, readonly Drawing[]>>({ past: [], future: [] })

effect(() => {
  void [lastStep.value, modelKey.value]
  drafts.value = { past: [], future: [] }
})

export const tryDrawing = (drawing: Drawing): void => {
  dismiss()
  drafts.value = { past: [...drafts.value.past, strokes.value], future: [] }
  subject.value = drawing
}

/** What Undo would take back, and what Redo would do again. */
export const nextSteps = computed(() => {
  const whatIn = (side: Side): string | undefined =>
    drafts.value[side].length > 0 ? 'drawing' : history.value[side].at(-1)?.what
  return { past: whatIn('past'), future: whatIn('future') }
})

export const undoOrRedo = (from: Side): void => {
  const [now, to] = [drafts.value, otherSide(from)]
  if (now[from].length === 0) return travel(from)
  drafts.value = { ...now, [from]: now[from].slice(0, -1), [to]: [...now[to], strokes.value] }
  subject.value = now[from].at(-1)
}

const COPIES = [1, 2, 3, 4, 5]

let lastCopy = COPIES.length

/** Tries a drawing of a sample glyph that has not been drawn before. */
export const trySample = (name: string): void => tryDrawing(drawn(name, ++lastCopy))

export const teachSamples = (): void => {
  trySample('star')
  teachClasses(Object.keys(KNOWN).map((name) => [name, COPIES.map((copy) => ({ source: drawn(name, copy) }))]))
}
