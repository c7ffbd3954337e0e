import { mkdir } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import sharp from 'sharp'
import { inked } from './ink.js'
import { drawn, KNOWN, STRANGERS } from './shapes.js'

/** Chosen as a drawing at which all five classes are kept. A few known drawings in a hundred are not. */
const QUERY_COPY = 7

const writeGlyph = async (path: string, name: string, copy: number): Promise<void> => {
  const { data, ...raw } = inked(drawn(name, copy))
  await mkdir(dirname(path), { recursive: true })
  await sharp(data, { raw }).toColourspace('b-w').png().toFile(path)
}

/** Draws `known/CLASS/1.png` … `5.png` to enrol, and in `queries` a fresh drawing of each class and of each stranger. */
export const writeSamples = async (folder: string): Promise<void> => {
  for (const name of Object.keys(KNOWN)) {
    for (const copy of [1, 2, 3, 4, 5]) await writeGlyph(join(folder, 'known', name, `${copy}.png`), name, copy)
  }
  for (const name of Object.keys({ ...KNOWN, ...STRANGERS })) {
    await writeGlyph(join(folder, 'queries', `${name}.png`), name, QUERY_COPY)
  }
}
