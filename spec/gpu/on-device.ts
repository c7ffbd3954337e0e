// Runs every case on one device, in a page or in Node, and gives plain data for the spec to judge.
import { differentiate } from '../../lib/compute/autodiff/index.js'
import { backboneOf } from '../../lib/vision/backbones/backbone.js'
import { embed } from '../../lib/vision/backbones/embed.js'
import { inferMaps, poolMaps, trainMaps } from '../../lib/vision/backbones/forward.js'
import { kernel } from '../../lib/compute/gpu/graph.js'
import { noise, randomEncoder } from '../../lib/bench/inputs.js'
import { mapNamed, range } from '../../lib/core/collections.js'
import { unwrap } from '../../lib/core/failure.js'
import { filled } from '../../lib/core/tensor.js'
import { decodeSafetensors } from '../../lib/models/safetensors.js'
import { againstReference, byHand } from './cases.js'

const plain = ({ shape, data }) => ({ shape, data: Array.from(data) })
const messageOf = (promise) =>
  promise.then(
    () => 'no error',
    (error) => error.message,
  )

const backbones = async (engine, load) => {
  const results = {}
  for (const name of ['conv4', 'resnet12', 'resnet18']) {
    const tensors = async (part) => decodeSafetensors(await load(`${name}-${part}.safetensors`)).tensors
    const [weights, { input, outputGradient }] = [await tensors('weights'), await tensors('expected')]
    const backbone = backboneOf(weights)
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

/** Four sizes of fresh weights twice over, all asked for at once, through caches that hold three. */
const pastTheBounds = async (engine) => {
  const doubled = (size) =>
    engine.evaluate(({ mul, resident, sum }) => [sum(mul(resident(filled([size], size)), 2), 0)])
  const sizes = [...range(4, 60), ...range(4, 60), 1000]
  const idle = engine.usage().bytes
  const results = await Promise.all(sizes.map(doubled))
  // Spare buffers last for four passes.
  for (const _ of range(5)) await engine.evaluate(({ constant }) => [constant(filled([1], 0))])
  const { kernels, bytes } = engine.usage()
  return { sizes, results: results.map(([result]) => plain(result)), kernels, bytes: bytes - idle }
}

/** A chain of thirty values of 4 MiB, and how often a timer had its turn meanwhile. */
const longChain = async (engine) => {
  let turns = 0
  const timer = setInterval(() => turns++)
  const [end] = await engine.evaluate((ops) => [
    range(30).reduce((x, n) => ops.add(x, n), ops.constant(filled([2 ** 20], 0))),
  ])
  clearInterval(timer)
  return { end: end.data[999], turns, usage: engine.usage() }
}

/** One weight doubled before a loss, after it, and while the device is lost in the middle of the pass. */
const lostDevice = async (engine, lose) => {
  const weight = filled([1], 21)
  const doubled = async () => (await engine.evaluate(({ mul, resident }) => [mul(resident(weight), 2)]))[0].data[0]
  const results = [await doubled()]
  lose()
  results.push(await doubled())
  const halved = engine.evaluate(({ div, resident }) => [div(resident(weight), 2)])
  for (const _ of range(5)) await undefined
  lose()
  results.push((await halved)[0].data[0])
  const inSession = await messageOf(
    engine.session(async ({ ops, pass }) => {
      const kept = ops.mul(ops.constant(weight), 2)
      await pass({ read: [], keep: [kept], later: [] })
      lose()
      return pass({ read: [kept], keep: [], later: [] })
    }),
  )
  results.push(await doubled())
  return { results, inSession, reopenings: engine.usage().reopenings }
}

/** Notes what WebGPU and WebGL2 are asked for, and can take away the latest device. */
export const spyOnDevices = ({ GPU, GPUAdapter, OffscreenCanvas }) => {
  const spy = { preferences: [], lose: undefined }
  const after = (type, name, note) => {
    const original = type.prototype[name]
    type.prototype[name] = function (...values) {
      const result = original.apply(this, values)
      note(result, ...values)
      return result
    }
  }
  after(GPU, 'requestAdapter', (_, options) => spy.preferences.push(options?.powerPreference))
  after(GPUAdapter, 'requestDevice', (made) => made.then((device) => (spy.lose = () => device.destroy())))
  if (OffscreenCanvas) {
    after(OffscreenCanvas, 'getContext', (gl, _, options) => {
      spy.preferences.push(options?.powerPreference)
      spy.lose = () => gl.getExtension('WEBGL_lose_context').loseContext()
    })
  }
  return spy
}

const misuse = async (engine) => ({
  reading: await messageOf(engine.evaluate((ops) => [ops.read(ops.constant(filled([1], 1)))])),
  tooLarge: await messageOf(
    engine.evaluate(({ add, constant }) => [add(constant(filled([1e5, 1], 1)), constant(filled([1e5], 1)))]),
  ),
  uncompiled: await engine
    .evaluate(() => [kernel([1], {}, () => 'return [missing(1), 0, 0, 0];')])
    .catch((error) => error.failure?._tag),
  afterwards: await longChain(engine),
})

export const runOnDevice = async (open, load, spy) => {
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
    lost: await lostDevice(await fresh(), () => spy.lose()),
    preferences: [...new Set(spy.preferences)],
  }
}
