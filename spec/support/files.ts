import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import sharp from 'sharp'
import { range } from '../../lib/core/collections.js'
import { keyOf, split, uniformAt } from '../../lib/core/random.js'
import { scratch } from './command.js'

/** A file that `spec/fixtures/files/make.py` wrote with NumPy, pandas, Pillow or PyTorch. */
export const fixturePath = (name) => fileURLToPath(new URL(`../fixtures/files/${name}`, import.meta.url))
export const fixture = (name) => new Uint8Array(readFileSync(fixturePath(name)))

export const bytesOf = (text) => new TextEncoder().encode(text)

/** A new folder holding these files. A name that ends in `/` is an empty folder. */
export const folderOf = (files) => {
  const root = scratch()
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(name.endsWith('/') ? join(root, name) : dirname(join(root, name)), { recursive: true })
    if (!name.endsWith('/')) writeFileSync(join(root, name), contents)
  }
  return root
}

/** A folder of classes of noisy 16 × 16 pictures, each class with its own pattern of blocks. */
export const pictureFolder = async (classes, items) => {
  const entries = range(classes * items).map(async (item) => {
    const label = Math.floor(item / items)
    const pixels = new Uint8Array(16 * 16 * 3).map((_, at) => {
      const block = 3 * (4 * Math.floor(at / 192) + Math.floor((at % 48) / 12)) + (at % 3)
      return 170 * uniformAt(split(keyOf(0), label), block) + 80 * uniformAt(split(keyOf(1), item), at)
    })
    const png = await sharp(pixels, { raw: { width: 16, height: 16, channels: 3 } })
      .png()
      .toBuffer()
    return [`class ${String(label).padStart(2, '0')}/${item}.png`, png]
  })
  return folderOf(Object.fromEntries(await Promise.all(entries)))
}

/** Each item's class. */
export const classesOf = ({ classes, labels }) => labels.map((label) => classes[label])

const word = (opcode, value) => [...bytesOf(opcode), ...new Uint8Array(Uint32Array.of(value).buffer)]

/** The opcodes of a number, a string of bytes, a list, an array `{ shape, bytes }` of uint8, or a dictionary. */
const pickled = (value) => {
  const parts = (opcodes, ...values) =>
    opcodes.flatMap((text, at) => [...bytesOf(text), ...(at < values.length ? pickled(values[at]) : [])])
  if (typeof value === 'number') return word('J', value)
  if (typeof value === 'string') return pickled(bytesOf(value))
  if (value instanceof Uint8Array) return [...word('T', value.length), ...value]
  if (Array.isArray(value)) return [...bytesOf(']('), ...value.flatMap(pickled), ...bytesOf('e')]
  if (!value.shape) return [...bytesOf('}('), ...Object.entries(value).flat().flatMap(pickled), ...bytesOf('u')]
  const [rows, width] = value.shape
  return parts`cnumpy.core.multiarray\n_reconstruct\n(cnumpy\nndarray\n(${0}t${'b'}tR(${1}(${rows}${width}tcnumpy\ndtype\n(${'u1'}${0}${1}tR(${3}${'|'}NNN${-1}${-1}${0}tb${0}${value.bytes}tb`
}

/** A pickle with Python 2's strings of bytes, which Python 3 reads but cannot write. */
export const python2Pickle = (value) => Uint8Array.from([0x80, 2, ...pickled(value), ...bytesOf('.')])
