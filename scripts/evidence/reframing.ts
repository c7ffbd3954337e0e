// Photographs of training classes, each also framed in other ways.
import { existsSync, mkdirSync, readdirSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import sharp, { type Sharp } from 'sharp'
import { keyOf } from '../../lib/core/random.js'
import { diceOf, type Dice } from './pools.js'
import { folderOf, partsOf, type Folders } from './sources.js'

/** Each set, the folder of its classes, and how many photographs of a class are used. */
const SETS = [
  ['caltech101', '.', 3],
  ['cars', '.', 5],
  ['groceries', 'examples', 5],
] as const

type Size = Readonly<Record<'width' | 'height', number>>

const FRAMES: readonly Size[] = [
  { width: 448, height: 252 },
  { width: 252, height: 448 },
  { width: 400, height: 300 },
]
const PLACES = ['west', 'east', 'north', 'south', 'centre', 'northwest', 'southeast']

const rawOf = (data: Uint8Array, size: Size): Sharp => sharp(data, { raw: { ...size, channels: 3 } })
const levelsOf = (values: Iterable<number>): Uint8Array => new Uint8Array(Uint8ClampedArray.from(values))

/** A few colours that run into each other, with grain of some deviation in grey or in colour. */
const plainGround = async (dice: Dice, frame: Size, grain: number): Promise<Sharp> => {
  const patches = { width: dice.pick([1, 1, 2, 3]), height: dice.pick([1, 2, 3]) }
  const [[grey], tints] = [dice.normals(1), dice.normals(3 * patches.width * patches.height)]
  const colours = rawOf(levelsOf(tints.map((tint) => 140 + 70 * grey + 30 * tint)), patches)
  const smooth = await colours.resize({ ...frame, fit: 'fill' }).toBuffer()
  const [z, alike] = [dice.normals(smooth.length), dice.pick([1, 3])]
  return rawOf(levelsOf(z.map((_, at) => smooth[at] + grain * z[at - (at % alike)])), frame)
}

const blurredGround = async (dice: Dice, frame: Size, photograph: string): Promise<Sharp> =>
  sharp(await sharp(photograph).resize(frame).blur(dice.between(6, 30)).png().toBuffer())

/** The photograph somewhere on a ground, with a border that is hard or fades into it. */
const placedOn = async (dice: Dice, ground: Sharp, photograph: string): Promise<Sharp> => {
  const [side, fade] = [dice.pick([160, 200, 230, 252, 252]), dice.pick([1, 1, 20])]
  const subject = sharp(photograph).resize(side, side, { fit: 'inside' }).ensureAlpha()
  const { data, info } = await subject.raw().toBuffer({ resolveWithObject: true })
  const { width, height } = info
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++)
      data[4 * (y * width + x) + 3] = 255 * Math.min(1, Math.min(x + 1, y + 1, width - x, height - y) / fade)
  }
  return ground.composite([{ input: data, raw: { width, height, channels: 4 }, gravity: dice.pick(PLACES) }])
}

/** The photographs as they are, and then their other framings. Each is a folder with the same names in it. */
export const VIEWS = ['original', 'plain', 'grainy', 'blurred'] as const

/** Makes the set `reframed` in the cache, unless it is there. */
export const reframe = async (folders: Folders): Promise<void> => {
  const [folder, dice] = [join(folders.cache, 'reframed'), diceOf(keyOf(0))]
  if (existsSync(folder)) return
  const photographs: string[] = []
  for (const [set, within, count] of SETS) {
    const [, training] = await partsOf(folders.data, set, '')
    for (const own of training.map((name) => join(folderOf(folders, set), within, name))) {
      const names = readdirSync(own).sort()
      photographs.push(...dice.some(names, count).map((name) => join(own, name)))
    }
  }
  for (const view of VIEWS) mkdirSync(join(`${folder}.partial`, view), { recursive: true })
  for (const [at, photograph] of photographs.entries()) {
    const views = {
      original: sharp(photograph),
      plain: await placedOn(dice, await plainGround(dice, dice.pick(FRAMES), dice.pick([0, 3])), photograph),
      grainy: await placedOn(dice, await plainGround(dice, dice.pick(FRAMES), dice.between(5, 25)), photograph),
      blurred: await placedOn(dice, await blurredGround(dice, dice.pick(FRAMES), dice.pick(photographs)), photograph),
    }
    for (const view of VIEWS) await views[view].toFile(join(`${folder}.partial`, view, `${at}.png`))
  }
  renameSync(`${folder}.partial`, folder)
}
