import { mkdir } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import sharp from 'sharp'
import { inked } from './ink.js'
import { drawn, KNOWN, STRANGERS, type Stroke } from './shapes.js'

/** The first five drawings of a glyph are the examples, and those from here on are queries. */
export const FIRST_QUERY = 6

const writeGlyph = async (path: string, strokes: readonly Stroke[]): Promise<void> => {
  const { data, ...raw } = inked(strokes)
  await mkdir(dirname(path), { recursive: true })
  await sharp(data, { raw }).toColourspace('b-w').png().toFile(path)
}

/** Draws `known/CLASS/1.png` … `5.png` to enrol, and in `queries` the next drawing of each class and of each stranger. */
export const writeSamples = async (folder: string, tremor?: number): Promise<void> => {
  for (const name of Object.keys(KNOWN)) {
    for (const copy of [1, 2, 3, 4, 5])
      await writeGlyph(join(folder, 'known', name, `${copy}.png`), drawn(name, copy, tremor))
  }
  for (const name of Object.keys({ ...KNOWN, ...STRANGERS })) {
    await writeGlyph(join(folder, 'queries', `${name}.png`), drawn(name, FIRST_QUERY, tremor))
  }
}
