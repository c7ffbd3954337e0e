// Sample glyphs, and a seeded unsteady hand that draws each one a little differently every time.
import { keyOf, normals, split } from 'meta-evidential-transformer/equations'

export type Point = readonly [x: number, y: number]
export type Stroke = readonly Point[]

const curve = (steps: number, at: (t: number) => Point): Stroke =>
  Array.from({ length: steps + 1 }, (_, step) => at(step / steps))

const polar = (radius: number, turns: number): Point => [
  radius * Math.sin(2 * Math.PI * turns),
  -radius * Math.cos(2 * Math.PI * turns),
]

/** Straight lines through x₀, y₀, x₁, y₁, …, in short steps that the hand can bend. */
const lines = (...xy: readonly number[]): Stroke =>
  curve(6 * (xy.length - 2), (t) => {
    const position = t * (xy.length / 2 - 1)
    const from = Math.min(Math.floor(position), xy.length / 2 - 2)
    const along = (axis: number): number =>
      xy[2 * from + axis] + (position - from) * (xy[2 * from + 2 + axis] - xy[2 * from + axis])
    return [along(0), along(1)]
  })

/** The classes to enrol. Each glyph fills about −1 … 1 on both axes, with y running down. */
export const KNOWN: Readonly<Record<string, readonly Stroke[]>> = {
  arrow: [lines(0, 1, 0, -1), lines(-0.65, -0.3, 0, -1, 0.65, -0.3)],
  house: [lines(-0.8, 1, -0.8, -0.15, 0, -1, 0.8, -0.15, 0.8, 1, -0.8, 1), lines(-0.8, -0.15, 0.8, -0.15)],
  spiral: [curve(80, (t) => polar(0.08 + t, 2.2 * t))],
  star: [lines(...[0, 1, 2, 3, 4, 5].flatMap((corner) => polar(1.05, 0.4 * corner)))],
  wave: [-0.4, 0.4].map((y) => curve(40, (t) => [2 * t - 1, y + 0.25 * Math.sin(3 * Math.PI * t)])),
}

/** Glyphs of no enrolled class. */
export const STRANGERS: Readonly<Record<string, readonly Stroke[]>> = {
  fish: [curve(50, (t) => [8 * (t - 0.5) ** 2 - 1, 5.5 * (t - 0.5) * (0.6 - 4 * (t - 0.5) ** 2)])],
  ladder: [...[-0.5, 0.5].map((x) => lines(x, -1, x, 1)), ...[-0.55, 0, 0.55].map((y) => lines(-0.5, y, 0.5, y))],
  trident: [lines(0, -1, 0, 1), curve(30, (t) => [-0.75 * Math.cos(Math.PI * t), Math.sin(Math.PI * t) - 0.85])],
}

/** Harder strangers: one that resembles each known class, in the same order. */
export const LOOK_ALIKES: Readonly<Record<string, readonly Stroke[]>> = {
  umbrella: [lines(0, 1, 0, -1), curve(30, (t) => [-0.8 * Math.cos(Math.PI * t), -0.2 - 0.8 * Math.sin(Math.PI * t)])],
  envelope: [lines(-1, 0.7, -1, -0.7, 1, -0.7, 1, 0.7, -1, 0.7), lines(-1, -0.7, 0, 0.1, 1, -0.7)],
  target: [0.45, 1].map((radius) => curve(50, (t) => polar(radius, t))),
  hexagram: [0, 0.5].map((start) => lines(...[0, 1, 2, 3].flatMap((corner) => polar(1.05, start + corner / 3)))),
  equals: [-0.4, 0.4].map((y) => lines(-1, y, 1, y)),
}

const SLANT = 0.09
const WOBBLE = 0.065

/** A glyph's `copy`-th drawing: slanted and stretched, with smooth wobbles, all of which `tremor` multiplies. */
export const drawn = (name: string, copy: number, tremor = 1): readonly Stroke[] => {
  const key = split(keyOf(2024), name, copy)
  const [a, b, c, d] = normals(key, 4).map((z) => tremor * SLANT * z)
  return (KNOWN[name] ?? STRANGERS[name] ?? LOOK_ALIKES[name]).map((stroke, index) => {
    const z = normals(split(key, index), 8)
    const wobble = (x: number, y: number, at: number): number =>
      tremor * WOBBLE * (z[at] * Math.sin(2.5 * y + 3 * z[at + 1]) + z[at + 2] * Math.sin(2.5 * x + 3 * z[at + 3]))
    return stroke.map(([x, y]) => [x + a * x + b * y + wobble(x, y, 0), y + c * x + d * y + wobble(x, y, 4)])
  })
}
