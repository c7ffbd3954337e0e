// The backend leans on parts of gpu.js that it does not document. Each is named here, for the day it is upgraded.
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { loadGpuJs } from '../../lib/compute/gpu/devices/gpu-js.js'
import { wgslOf } from '../../lib/compute/gpu/devices/wgsl.js'

const require = createRequire(import.meta.url)
const library = await loadGpuJs()

test('gpu.js is pinned to the version that is installed', () => {
  const { devDependencies, peerDependencies } = require('../../package.json')
  const { version } = require('gpu.js/package.json')
  assert.equal([devDependencies['gpu.js'], peerDependencies['gpu.js']], [version, version])
})

for (const path of [
  'utils.closestSquareDimensions',
  'utils.getArgumentNamesFromString',
  'WebGPUKernel.prototype.setupConstants',
  'WebGPUKernel.prototype.setupArguments',
  'WebGPUKernel.prototype.translateSource',
]) {
  test(`gpu.js has ${path}`, () =>
    assert.type(
      path.split('.').reduce((owner, name) => owner?.[name], library),
      'function',
    ))
}

const source = 'function (x, rate) { return [x[quot(this.thread.x, 2)] * rate, 0, 0, 0]; }'

for (const name of ['get_user_x(0, 0, ', 'params.user_rate', 'fn_quot(', 'threadGid.x', 'result[data_index * 4 + 3]']) {
  test(`gpu.js's translatedBody still says ${name}`, () => {
    const wgsl = wgslOf(library, { source, operands: [1, undefined], quads: 1, threads: 1 })
    assert.ok(wgsl.split('let data_index')[1].includes(name), wgsl)
  })
}

test("gpu.js's Texture is still made from its texture, size, dimensions and output", () => {
  const text = readFileSync(require.resolve('gpu.js/src/texture.js'), 'utf8')
  for (const field of ['texture', 'size', 'dimensions', 'output']) assert.match(text, `this.${field} = ${field};`)
})

test.run()
