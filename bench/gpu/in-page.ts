// tfjs-core leaves its gradients out, in a module that only a bundler can read. So tfjs trains in the page alone.
import '@tensorflow/tfjs-core/dist/register_all_gradients.js'
import * as web from 'onnxruntime-web'
import { openGpu } from '../../lib/entries/gpu.js'
import { sessionOn } from '../peers/contenders.js'
import { contest, tensorFlow, type Entrant } from './contest.js'

const software = location.search === '?true'

const onnxRuntime: Entrant = {
  library: 'onnxruntime-web webgpu',
  job: 'inference',
  prepare: async ({ images }) => {
    web.env.wasm.wasmPaths = `${location.origin}/`
    return sessionOn(web, 'webgpu', new Uint8Array(await (await fetch('model.onnx')).arrayBuffer()), images)
  },
}

const rows = openGpu({ allowSoftware: software }).then((opened) =>
  contest(opened, software, [tensorFlow('training'), onnxRuntime]),
)
Object.assign(globalThis, { rows })
