import { create, globals } from 'webgpu'
import { attemptAsync } from '../../lib/core/failure.js'
import { openNodeGpu } from '../../lib/node/gpu.js'
import { contest } from './contest.js'

const software = process.argv[2] === 'true'
const opened = await attemptAsync(() => openNodeGpu({ allowSoftware: software }))
// tfjs looks for a browser's globals. onnxruntime-web has no WebGPU in Node.
Object.assign(globalThis, globals)
Object.defineProperty(globalThis, 'navigator', { value: { gpu: create([]), userAgent: '' } })
process.stdout.write(JSON.stringify(await contest(opened, software)), () => process.exit())
