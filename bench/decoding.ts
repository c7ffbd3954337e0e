// What shrinking a photograph while it is decoded saves and changes, on pictures that this script makes.
//   npm run bench:decoding -- [--model photos] [--count 600] [--threads 2]
import { execFileSync } from 'node:child_process'
import { linkSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import sharp from 'sharp'
import { median, range } from '../lib/core/collections.js'
import type { ImageSet } from '../lib/core/dataset.js'
import { keyOf, split, uniformAt } from '../lib/core/random.js'
import { rowOf, type Tensor } from '../lib/core/tensor.js'
import { unwrap, wasm } from '../lib/entries/index.js'
import { embedDataset, loadModel, openDataset, readPicture } from '../lib/entries/node.js'
import { preparePicture } from '../lib/vision/pictures/prepare.js'
import { cosineOf } from './measure.js'

const { values } = parseArgs({
  options: {
    model: { type: 'string', default: 'photos' },
    count: { type: 'string', default: '600' },
    threads: { type: 'string', default: '2' },
  },
})
const root = mkdtempSync(join(tmpdir(), 'met-photographs-'))

/** Patches of colour under a sensor's grain. Every other picture is stored on its side, as a phone stores it. */
const writePhotograph = async (path: string, width: number, seed: number): Promise<void> => {
  const noise = (side: number, from: number, span: number): ReturnType<typeof sharp> => {
    const levels = new Uint8Array(3 * side * side).map((_, at) => from + span * uniformAt(split(keyOf(seed), side), at))
    return sharp(levels, { raw: { width: side, height: side, channels: 3 } })
  }
  await noise(12 << seed, 0, 256)
    .resize(width, 0.75 * width, { kernel: seed % 2 ? 'cubic' : 'nearest' })
    .composite([{ input: await noise(499, 116, 24).png().toBuffer(), tile: true, blend: 'overlay' }])
    .withMetadata({ orientation: seed % 2 ? 6 : 1 })
    .jpeg({ quality: 90 })
    .toFile(path)
}

/** A data set of `count` links to a few photographs. */
const folderOf = async (width: number, distinct: number, count: number): Promise<string> => {
  const folder = join(root, String(width))
  const pathOf = (item: number): string => join(folder, 'all', `${item}.jpg`)
  mkdirSync(join(folder, 'all'), { recursive: true })
  for (const item of range(count)) {
    if (item < distinct) await writePhotograph(pathOf(item), width, item)
    else linkSync(pathOf(item % distinct), pathOf(item))
  }
  return folder
}

const compareWithFullDecode = async (): Promise<void> => {
  const model = unwrap(await loadModel(values.model))
  const shrunk = unwrap(await openDataset(await folderOf(4000, 4, 4))) as ImageSet
  const whole: ImageSet = {
    ...shrunk,
    pixels: async (items, preprocessing) => {
      const pictures = await Promise.all(items.map((item) => readPicture(shrunk.names[item])))
      return Buffer.concat(pictures.map((picture) => preparePicture(unwrap(picture), preprocessing)))
    },
  }
  const items = range(shrunk.names.length)
  const timed = async (set: ImageSet): Promise<{ features: Tensor; seconds: number }> => {
    const before = process.cpuUsage()
    const { features } = unwrap(await embedDataset(set, items, model, { engine: wasm, threads: 1 }))
    const { user, system } = process.cpuUsage(before)
    return { features, seconds: (user + system) / 1e6 / items.length }
  }
  const rounds: Awaited<ReturnType<typeof timed>>[][] = []
  while (rounds.length < 4) rounds.push([await timed(whole), await timed(shrunk)])
  const [slow, fast] = [0, 1].map((way) => median(rounds.slice(1).map((round) => round[way].seconds)))
  const [[full, quick]] = rounds
  const cosine = Math.min(...items.map((item) => cosineOf(rowOf(full.features, item), rowOf(quick.features, item))))
  console.log(`12 megapixels: ${fast.toFixed(3)} CPU-seconds each, ${(slow / fast).toFixed(1)}× faster than in full`)
  console.log(`the least cosine with a full decode's features: ${cosine.toFixed(5)}`)
}

const measureMemory = async (): Promise<void> => {
  const report = 'data:text/javascript,process.on("exit",()=>console.log(process.resourceUsage().maxRSS))'
  const met = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url))
  const flags = [
    '--no-cache',
    '--model',
    values.model,
    '--threads',
    values.threads,
    '--out',
    join(root, 'features.npz'),
  ]
  const folder = await folderOf(8000, 2, Number(values.count))
  const output = execFileSync(process.execPath, ['--import', report, met, 'embed', folder, ...flags], {
    encoding: 'utf8',
  })
  const megabytes = Math.round((1024 * Number(output.trim().split('\n').at(-1))) / 1e6)
  console.log(`${values.count} photographs of 48 megapixels on ${values.threads} threads: ${megabytes} MB at most`)
}

try {
  await compareWithFullDecode()
  await measureMemory()
} finally {
  rmSync(root, { recursive: true })
}
