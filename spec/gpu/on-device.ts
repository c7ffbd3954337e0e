// Runs every case on one device, in a page or in Node, and gives plain data for the spec to judge.
import { differentiate } from '../../lib/autodiff/index.js'
import { backboneOf, BACKBONE_NAMES } from '../../lib/backbones/backbone.js'
import { embed } from '../../lib/backbones/embed.js'
import { inferMaps, poolMaps, trainMaps } from '../../lib/backbones/forward.js'
import { noise, randomEncoder } from '../../lib/benchmarks/inputs.js'
import { mapNamed, range } from '../../lib/core/collections.js'
import { unwrap } from '../../lib/core/failure.js'
import { filled } from '../../lib/core/tensor.js'
import { decodeSafetensors } from '../../lib/formats/safetensors.js'
import { againstReference, byHand } from './cases.js'

const plain = ({ shape, data }) => ({ shape, data: Array.from(data) })
const messageOf = (promise) =>
  promise.then(
    () => 'no error',
    (error) => error.message,
  )

const backbones = async (engine, load) => {
  const results = {}
  for (const name of BACKBONE_NAMES) {
    const tensors = async (part) => unwrap(decodeSafetensors(await load(`${name}-${part}.safetensors`))).tensors
    const [weights, { input, outputGradient }] = [await tensors('weights'), await tensors('expected')]
    const backbone = unwrap(backboneOf(weights))
    const images = (ops) => ops.permute(ops.constant(input), [0, 2, 3, 1])
    const [features] = await engine.evaluate((ops) => [
      poolMaps(ops, backbone, {}, inferMaps(ops, backbone, mapNamed(weights, ops.resident), images(ops))),
    ])
    results[name] = { 'output.eval': plain(features) }
    if (name !== 'conv4') continue
    const objective = (ops, parameters) => {
      const output = poolMaps(ops, backbone, {}, trainMaps(ops, backbone, parameters, images(ops)).maps)
      return { loss: ops.mul(output, ops.constant(outputGradient)) }
    }
    const trained = Object.keys(weights).filter((weight) => weight.endsWith('.weight'))
    const gradients = await engine.evaluate((ops) => {
      const all = differentiate(ops, objective, mapNamed(weights, ops.constant)).gradients
      return trained.map((weight) => all[weight])
    })
    trained.forEach((weight, at) => (results[name][`gradient.${weight}`] = plain(gradients[at])))
  }
  return results
}

/** The engine's usage after each of three passes of a backbone, and after closing. */
const repeatedPasses = async (engine) => {
  const encoder = randomEncoder({ name: 'conv4', channels: 3, widths: [4, 4, 4, 4] }, 16)
  const usages = []
  const features = []
  for (const images of ['first', 'second', 'first']) {
    features.push(plain(await embed(engine, encoder, noise(images, [2, 16, 16, 3]))))
    usages.push(engine.usage())
  }
  await engine.close()
  return { features, usages, closed: engine.usage(), afterClosing: await messageOf(engine.evaluate(() => [])) }
}

/** Twelve sizes of fresh weights twice over, all asked for at once, through caches that hold three. */
const pastTheBounds = async (engine) => {
  const doubled = (size) => engine.evaluate(({ mul, resident }) => [mul(resident(filled([size], size)), 2)])
  const sizes = [...range(12, 50), ...range(12, 50), 1000]
  const results = await Promise.all(sizes.map(doubled))
  return { sizes, results: results.map(([result]) => plain(result)), usage: engine.usage() }
}

/** A chain of a hundred values of 4,000 bytes. */
const longChain = async (engine) => {
  const [end] = await engine.evaluate((ops) => [
    range(100).reduce((x, n) => ops.add(x, n), ops.constant(filled([1000], 0))),
  ])
  return { end: end.data[999], usage: engine.usage() }
}

const misuse = async (engine) => ({
  reading: await messageOf(engine.evaluate((ops) => [ops.read(ops.constant(filled([1], 1)))])),
  tooLarge: await messageOf(
    engine.evaluate(({ add, constant }) => [add(constant(filled([1e5, 1], 1)), constant(filled([1e5], 1)))]),
  ),
  afterwards: await longChain(engine),
})

export const runOnDevice = async (open, load) => {
  const fresh = async (limits) => unwrap(await open({ allowSoftware: true, ...limits }))
  const engine = await fresh()
  const cases = {}
  for (const [name, compute] of Object.entries({ ...againstReference, ...mapNamed(byHand, ([compute]) => compute) })) {
    cases[name] = await engine.evaluate(compute).then(
      (results) => results.map(plain),
      (error) => ({ error: error.stack }),
    )
  }
  return {
    name: engine.name,
    unasked: (await open({})).left,
    cases,
    backbones: await backbones(engine, load),
    repeated: await repeatedPasses(await fresh()),
    bounded: await pastTheBounds(await fresh({ kernels: 3, residentBytes: 800 })),
    misuse: await misuse(await fresh()),
  }
}
