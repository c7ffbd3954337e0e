// What `met embed` and `met train` ask of WebGPU. The commands run whole, on a device that only counts.
import { execFileSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { parseArgs } from 'node:util'
import { buildSync } from 'esbuild'
import { range } from '../lib/core/collections.js'
import type { Counts, Pass } from './gpu/counting-device.js'
import { writeBlankTransformer, writePictures } from './gpu/files.js'

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url))
const { json } = parseArgs({ options: { json: { type: 'boolean' } } }).values

/** The paper's episode has 5 known and 5 unknown classes, 5 shots and 15 queries: 175 pictures. */
const [CLASSES, EACH, EPISODES] = [16, 20, 3]

const scratch = mkdtempSync(join(tmpdir(), 'met-counts-'))
process.on('exit', () => rmSync(scratch, { recursive: true }))
const at = (name: string): string => join(scratch, name)

buildSync({ entryPoints: [here('gpu/counting-device.ts')], outfile: at('device.mjs'), format: 'esm' })

const countsOf = (...words: string[]): Counts & { readonly warm: Pass } => {
  const env = { ...process.env, MET_COUNTS: at('counts.json'), MET_FEATURE_CACHE: 'off' }
  const preloaded = ['--import', pathToFileURL(at('device.mjs')).href, here('../bin/met.js')]
  execFileSync(process.execPath, [...preloaded, ...words, '--backend', 'gpu'], { env, encoding: 'utf8', stdio: 'pipe' })
  const counts = JSON.parse(readFileSync(at('counts.json'), 'utf8')) as Counts
  return { ...counts, warm: counts.passes[counts.passes.length - 1] }
}

const few = await writePictures(at('few'), 4, 16, 320)
const embedding = countsOf('embed', few, '--model', writeBlankTransformer(at('model')), '--out', at('features.npz'))

const many = await writePictures(at('many'), CLASSES, EACH, 112)
writeFileSync(at('split.csv'), ['class,split', ...range(CLASSES).map((n) => `class-${n},train`)].join('\n'))
const settings = ['pretrainEpochs=0', `episodes=${EPISODES}`, 'validationEpisodes=1'].flatMap((one) => ['--set', one])
const training = countsOf(
  ...['train', many, '--split', at('split.csv'), '--out', at('model.safetensors'), '--preset', 'paper'],
  ...['--backbone', 'resnet12', '--image-size', '84', '--epochs', '1', ...settings],
)

const results = {
  transformerPicturesPerPass: (4 * 16) / embedding.passes.length,
  transformerLaunchesPerPass: embedding.warm.launches,
  transformerSubmitsPerPass: embedding.warm.submits,
  transformerBuffersPerWarmPass: embedding.warm.buffers,
  transformerShaders: embedding.passes.reduce((sum, { shaders }) => sum + shaders, 0),
  transformerPeakBytes: embedding.peakBytes,
  episodePeakBytes: training.peakBytes,
  episodeLargestBufferBytes: training.largestBufferBytes,
}
if (json) console.log(JSON.stringify(results))
else console.table(results)
