// Any function from inputs to features can be the backbone. Here the inputs are paths, and ONNX Runtime embeds them.
//   npm run example:onnx      writes the shipped `characters` backbone as an ONNX model and uses that
//   npm run example:onnx -- dino.onnx --size 224 --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225 --data FOLDER
// --native runs it on onnxruntime-node, which is faster.
// FOLDER holds known/CLASS/pictures and queries/pictures; without it, sample glyphs are drawn.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { classifyMany, enrol, unwrap, type Embed, type Preprocessing } from 'meta-evidential-transformer'
import { loadModel } from 'meta-evidential-transformer/node'
import type * as Runtime from 'onnxruntime-web'
import sharp from 'sharp'
import { onnxModel } from '../bench/peers/onnx-model.js'
import { encoderOf } from '../lib/vision/backbones/embed.js'
import { writeSamples } from './glyphs/samples.js'

/** A picture as the model's input, [channels, size, size]. */
const inputOf = async (path: string, { size, mean, std }: Preprocessing): Promise<number[]> => {
  const square = sharp(path).autoOrient().flatten({ background: 'white' }).resize(size, size)
  const pixels = await square
    .toColourspace(mean.length === 1 ? 'b-w' : 'srgb')
    .raw()
    .toBuffer()
  return mean.flatMap((_, c) =>
    Array.from({ length: size * size }, (_, at) => (pixels[at * mean.length + c] / 255 - mean[c]) / std[c]),
  )
}

const onnxBackbone = async (bytes: Uint8Array, preprocessing: Preprocessing): Promise<Embed<string>> => {
  const ort: typeof Runtime = await import(values.native ? 'onnxruntime-node' : 'onnxruntime-web')
  if (!values.native) ort.env.wasm.numThreads = 1
  const session = await ort.InferenceSession.create(bytes)
  const { size, mean } = preprocessing
  return async (paths) => {
    const pixels = (await Promise.all(paths.map((path) => inputOf(path, preprocessing)))).flat()
    const images = new ort.Tensor('float32', pixels, [paths.length, mean.length, size, size])
    const { data, dims } = (await session.run({ [session.inputNames[0]]: images }))[session.outputNames[0]]
    // The output is [n, d], or a transformer's [n, tokens, d], of which this view takes each first token.
    const shape = [paths.length, dims[dims.length - 1]]
    return { data: data as Float32Array, shape, stride: [data.length / paths.length, 1] }
  }
}

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: {
    size: { type: 'string', default: '224' },
    mean: { type: 'string', default: '0.485,0.456,0.406' },
    std: { type: 'string', default: '0.229,0.224,0.225' },
    data: { type: 'string' },
    native: { type: 'boolean' },
  },
})

const usersBackbone = (path: string): Promise<Embed<string>> => {
  const [mean, std] = [values.mean, values.std].map((list) => list.split(',').map(Number))
  return onnxBackbone(readFileSync(path), { size: Number(values.size), mean, std })
}

const sampleBackbone = async (): Promise<Embed<string>> => {
  const encoder = encoderOf(unwrap(await loadModel('characters')))
  return onnxBackbone(onnxModel(encoder), encoder.preprocessing)
}

const folder = values.data ?? 'samples'
if (values.data === undefined) await writeSamples(folder)
const namesIn = (path: string): string[] => readdirSync(join(folder, path)).filter((name) => !name.startsWith('.'))
const filesIn = (path: string): string[] => namesIn(path).map((name) => join(folder, path, name))

const backbone = await (positionals.length > 0 ? usersBackbone(positionals[0]) : sampleBackbone())
const examples = namesIn('known').map((label) => [label, filesIn(join('known', label))] as const)
const classifier = unwrap(await enrol(examples, { backbone }))
const queries = filesIn('queries')
const decisions = unwrap(await classifyMany(classifier, queries))
console.table(decisions.map(({ label, confidence }, at) => ({ query: queries[at], label, confidence })))
