// The drawing pad. It is SVG in the text's colour, so the ink shows in every theme and under forced colours.
import { useSignal } from '@preact/signals'
import type { TargetedPointerEvent, VNode } from 'preact'
import type { Point, Stroke } from '../../glyphs/shapes.js'
import { strokes } from '../state/answers.js'
import { tryDrawing } from '../state/drawing.js'

/** The pad runs from −1.5 to 1.5 on both axes, so a sample glyph fills its middle. */
const REACH = 1.5
const KEY_STEP = 0.15
const ARROWS: Partial<Record<string, Point>> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
}

const onPad = (coordinate: number): number => Math.max(-REACH, Math.min(REACH, coordinate))

const pointOf = ({ clientX, clientY, currentTarget }: TargetedPointerEvent<HTMLElement>): Point => {
  const { left, top, width, height } = currentTarget.getBoundingClientRect()
  return [onPad(REACH * ((2 * (clientX - left)) / width - 1)), onPad(REACH * ((2 * (clientY - top)) / height - 1))]
}

export const Ink = ({ strokes, pen }: { readonly strokes: readonly Stroke[]; readonly pen?: Point }): VNode => (
  <svg class="ink" viewBox={`${-REACH} ${-REACH} ${2 * REACH} ${2 * REACH}`} aria-hidden="true">
    {strokes.map((stroke) => (
      <polyline points={[stroke[0], ...stroke].join(' ')} />
    ))}
    {pen && <circle class="pen" cx={pen[0]} cy={pen[1]} r={0.07} />}
  </svg>
)

export const Pad = (): VNode => {
  /** The stroke that is being drawn, and the one pointer that draws it. */
  const live = useSignal<{ readonly by: number | 'keys'; readonly stroke: Stroke }>()
  const pen = useSignal<Point>([0, 0])
  const drawing = strokes.value ?? []

  const begin = (by: number | 'keys', point: Point): void => void (live.value ??= { by, stroke: [point] })
  const extend = (by: number | 'keys', point: Point): void => {
    if (live.value?.by === by) live.value = { by, stroke: [...live.value.stroke, point] }
  }
  const end = (by: number | 'keys'): void => {
    if (live.value?.by !== by) return
    tryDrawing([...(strokes.value ?? []), live.value.stroke])
    live.value = undefined
  }
  const onKeyDown = (event: KeyboardEvent): void => {
    const arrow = ARROWS[event.key]
    if (arrow) {
      pen.value = [onPad(pen.value[0] + KEY_STEP * arrow[0]), onPad(pen.value[1] + KEY_STEP * arrow[1])]
      extend('keys', pen.value)
    } else if (event.key !== ' ') return
    else if (live.value) end('keys')
    else begin('keys', pen.value)
    event.preventDefault()
  }

  return (
    <div
      class="frame pad"
      role="application"
      tabIndex={0}
      aria-label="Drawing pad. The arrow keys move the pen, and the space bar lowers and lifts it."
      onPointerDown={(event) => {
        if (event.button !== 0) return
        event.currentTarget.setPointerCapture(event.pointerId)
        begin(event.pointerId, pointOf(event))
      }}
      onPointerMove={(event) => extend(event.pointerId, pointOf(event))}
      // Otherwise Chromium takes a quick stroke for a fling, and spends the next tap on stopping it.
      onTouchMove={(event) => event.preventDefault()}
      onLostPointerCapture={({ pointerId }) => end(pointerId)}
      onKeyDown={onKeyDown}
      onBlur={() => end('keys')}
    >
      <Ink strokes={live.value ? [...drawing, live.value.stroke] : drawing} pen={pen.value} />
      {drawing.length === 0 && !live.value && <p class="hint">Draw here</p>}
      <p class="keys">Arrows move the pen. Space lowers and lifts it.</p>
    </div>
  )
}
