// Dawn reads its driver from the environment that the process starts with, so the spec runs this in one of its own.
import { readFile } from 'node:fs/promises'
import { globals } from 'webgpu'
import { asOutcomeAsync } from '../../lib/core/public-call.js'
import { openNodeGpu } from '../../lib/node/gpu.js'
import { runOnDevice, spyOnDevices } from './on-device.js'

const load = (file) => readFile(new URL(`../vectors/backbones/${file}`, import.meta.url))
const navigatorBefore = globalThis.navigator
const report = await runOnDevice(asOutcomeAsync(openNodeGpu), load, spyOnDevices(globals))
console.log(
  JSON.stringify({ ...report, globalsKept: globalThis.navigator === navigatorBefore && !navigatorBefore?.gpu }),
)
