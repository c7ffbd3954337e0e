// Writes a data set for bench:enrolment whose queries lie at the ends of 16:9 and 9:16 frames of grainy grey.
//   npx tsx bench/edges.ts PICTURES SPLIT.csv OUT
import { copyFileSync, mkdirSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import sharp from 'sharp'
import { keyOf, normals } from '../lib/core/random.js'
import { loadSplit } from '../lib/entries/node.js'
import { unwrap } from '../lib/entries/index.js'

const [LONG, SHORT, SUBJECT, EXAMPLES] = [448, 252, 196, 5]
const FRAMES = [
  { gravity: 'west', width: LONG, height: SHORT },
  { gravity: 'east', width: LONG, height: SHORT },
  { gravity: 'north', width: SHORT, height: LONG },
  { gravity: 'south', width: SHORT, height: LONG },
]
const GROUND = Uint8Array.from(normals(keyOf(0), 3 * LONG * SHORT), (z) => 150 + 12 * z)

const [pictures, split, out] = process.argv.slice(2)
for (const { name } of unwrap(await loadSplit(split)).filter(({ part }) => part === 'test')) {
  const files = readdirSync(join(pictures, name)).sort()
  const [examples, queries] = ['examples', 'queries'].map((part) => join(out, part, name))
  for (const folder of [examples, queries]) mkdirSync(folder, { recursive: true })
  for (const file of files.slice(0, EXAMPLES)) copyFileSync(join(pictures, name, file), join(examples, file))
  for (const [at, { gravity, width, height }] of FRAMES.entries()) {
    const subject = sharp(join(pictures, name, files[EXAMPLES + at])).resize(SUBJECT, SUBJECT, { fit: 'inside' })
    await sharp(GROUND, { raw: { width, height, channels: 3 } })
      .composite([{ input: await subject.png().toBuffer(), gravity }])
      .toFile(join(queries, `${gravity}.jpg`))
  }
}
