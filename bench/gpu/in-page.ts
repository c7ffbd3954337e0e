import * as web from 'onnxruntime-web'
import { openGpu } from '../../lib/entries/gpu.js'
import { sessionOn } from '../peers/contenders.js'
import { contest, type Entrant } from './contest.js'

const software = location.search === '?true'

const onnxRuntime: Entrant = {
  library: 'onnxruntime-web webgpu',
  job: 'inference',
  prepare: async ({ images }) => {
    web.env.wasm.wasmPaths = `${location.origin}/`
    return sessionOn(web, 'webgpu', new Uint8Array(await (await fetch('model.onnx')).arrayBuffer()), images)
  },
}

const rows = openGpu({ allowSoftware: software }).then((opened) => contest(opened, software, [onnxRuntime]))
Object.assign(globalThis, { rows })
