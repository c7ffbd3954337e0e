import { readFileSync } from 'node:fs'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { differentiate } from '../../lib/compute/autodiff/index.js'
import { BACKBONE_NAMES, backboneOf, initBackbone } from '../../lib/vision/backbones/backbone.js'
import { dropBlock } from '../../lib/vision/backbones/drop-block.js'
import { inferMaps, poolMaps, trainMaps } from '../../lib/vision/backbones/forward.js'
import { referenceOps } from '../../lib/compute/reference/index.js'
import { filterNamed, mapNamed } from '../../lib/core/collections.js'
import { attempt } from '../../lib/core/failure.js'
import { keyOf } from '../../lib/core/random.js'
import { filled, toRows } from '../../lib/core/tensor.js'
import { decodeSafetensors } from '../../lib/models/safetensors.js'
import { backends } from '../support/backends.js'
import { assertClose } from '../support/close.js'

const load = (name) =>
  decodeSafetensors(readFileSync(new URL(`../vectors/backbones/${name}.safetensors`, import.meta.url))).tensors

const under = (prefix, tensors) =>
  Object.entries(tensors).flatMap(([name, value]) =>
    name.startsWith(prefix) ? [[name.slice(prefix.length), value]] : [],
  )

for (const architecture of BACKBONE_NAMES) {
  const [weights, expected] = [load(`${architecture}-weights`), load(`${architecture}-expected`)]
  const backbone = backboneOf(weights)
  const input = (ops) => ops.permute(ops.constant(expected.input), [0, 2, 3, 1])

  for (const { name, backend, tolerance } of backends) {
    test(`${architecture} in inference matches PyTorch [${name}]`, () => {
      const features = backend.run((ops) =>
        ops.read(poolMaps(ops, backbone, {}, inferMaps(ops, backbone, mapNamed(weights, ops.resident), input(ops)))),
      )
      assertClose(features, expected['output.eval'], tolerance)
    })

    test(`${architecture} in training matches PyTorch: outputs, gradients and running statistics [${name}]`, () => {
      const objective = (ops, parameters) => {
        const { maps, statistics } = trainMaps(ops, backbone, parameters, input(ops))
        const output = poolMaps(ops, backbone, {}, maps)
        return { ...statistics, output, loss: ops.mul(output, ops.constant(expected.outputGradient)) }
      }
      const [values, gradients] = backend.run((ops) =>
        Object.values(differentiate(ops, objective, mapNamed(weights, ops.constant))).map((all) =>
          mapNamed(all, ops.read),
        ),
      )
      assertClose(values.output, expected['output.train'], tolerance)
      const [wantedGradients, wantedStatistics] = [under('gradient.', expected), under('after.', expected)]
      assert.ok(wantedGradients.length >= 16 && wantedStatistics.length >= 8)
      for (const [label, wanted] of wantedStatistics) assertClose(values[label], wanted, tolerance, { label })
      // The gradient of a bias before a batch norm is zero, which PyTorch reaches only up to noise.
      for (const [label, wanted] of wantedGradients)
        assertClose(gradients[label], wanted, tolerance, { label, floor: 1e-3 })
    })
  }

  test(`a ${architecture} with a weight missing or misshapen is refused by that weight's name`, () => {
    const victim = Object.keys(weights).findLast((name) => name.endsWith('running_var'))
    for (const broken of [filterNamed(weights, (name) => name !== victim), { ...weights, [victim]: filled([1], 1) }]) {
      assert.match(attempt(() => backboneOf(broken)).left.message, victim)
    }
  })
}

for (const [name, widths, count] of [
  ['conv4', [64, 64, 64, 64], 113_088],
  ['resnet12', [64, 160, 320, 640], 12_424_320],
  ['resnet18', [64, 128, 256, 512], 11_168_832],
]) {
  test(`${name} at its published widths has ${count} parameters`, () => {
    const learned = filterNamed(
      initBackbone(keyOf(0), { name, channels: 3, widths }),
      (key) => !key.includes('running'),
    )
    assert.is(
      Object.values(learned).reduce((total, { data }) => total + data.length, 0),
      count,
    )
  })
}

test('DropBlock drops whole squares at the scheduled rate, and keeps the total', () => {
  const ops = referenceOps
  const channelsAt = (step) => {
    const maps = dropBlock(ops, ops.constant(filled([1, 5, 5, 4000], 1)), 5, 0.1, step, keyOf(3))
    assertClose(ops.read(ops.total(maps)), [100_000], 1e-6)
    return toRows(ops.read(ops.permute(ops.reshape(maps, [25, 4000]), [1, 0])))
  }
  for (const [step, rate] of [
    [0, 0],
    [20_000, 0.05],
    [80_000, 0.1],
  ]) {
    const channels = channelsAt(step)
    assert.ok(channels.every((pixels) => new Set(pixels).size === 1))
    assertClose(channels.filter(([first]) => first === 0).length / 4000, rate, 0.15)
  }
})

test.run()
