import { adapterOf, countAllocation, type Device, type GpuUsage, type Offer } from './device.js'
import { loadGpuJs, settingsFor } from './gpu-js.js'

/** A gpu.js texture of quads. It is freed directly, since a kernel would keep its last result alive. */
interface Handle {
  readonly texture: WebGLTexture
  readonly size: Int32Array
}

const nativeFunctions = Object.entries({
  whole: 'int whole(int a) { return a; }',
  quot: 'int quot(int a, int b) { return a / b; }',
  rem: 'int rem(int a, int b) { return a % b; }',
  quadOf: 'int quadOf(int at) { return at >> 2; }',
  laneOf: 'float laneOf(vec4 four, int at) { return four[at & 3]; }',
}).map(([name, source]) => ({ name, source }))

/** A pass waits for the device, and lets the page run, after this long or after making this much. */
const BUSY = { milliseconds: 12, bytes: 2 ** 26 }

const bytesOf = ({ size: [width, height] }: Handle): number => 16 * width * height

const open = async (gl: WebGL2RenderingContext, close: () => void, meter: GpuUsage): Promise<Device<Handle>> => {
  const { GPU, utils } = await loadGpuJs()
  // gpu.js grows its canvas to its largest texture. Nothing is drawn there, so it gets one that costs no memory.
  const compiler = new GPU({ canvas: { width: 1, height: 1 }, context: gl, nativeFunctions })
  const attach = (texture: WebGLTexture | null): void =>
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0)
  const reader = gl.createFramebuffer()
  // gpu.js does not export the class of its textures, so uploads take it from a first result.
  const blank = compiler.createKernel<Handle>('function () { return [0, 0, 0, 0]; }', settingsFor(1))()
  const Texture = blank.constructor as new (settings: object) => Handle

  let since = { time: performance.now(), made: 0, freed: 0 }

  /** Waits without blocking for all that is queued. Only then has the driver let go of what was freed. */
  const settle = async (): Promise<void> => {
    const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0)
    gl.flush()
    meter.submits++
    while (fence && gl.getSyncParameter(fence, gl.SYNC_STATUS) === gl.UNSIGNALED) {
      await new Promise((resolve) => setTimeout(resolve))
    }
    gl.deleteSync(fence)
    reclaim()
  }
  const reclaim = (): void => {
    meter.bytes -= since.freed
    since = { time: performance.now(), made: 0, freed: 0 }
  }
  const counted = (handle: Handle): Handle => {
    countAllocation(meter, bytesOf(handle))
    since.made += bytesOf(handle)
    return handle
  }

  return {
    wide: false,
    largestBytes: 16 * Math.min(gl.getParameter(gl.MAX_TEXTURE_SIZE) as number, 16_384) ** 2,
    // A program has the sizes of its textures compiled in, whether or not its text depends on them.
    keyOf: ({ source, operands, quads }) => `${quads} ${operands} ${source}`,
    compile: async ({ source, quads }) => {
      // A texture gives only whole quads.
      const numbers = new RegExp(`\\b(${utils.getArgumentNamesFromString(source).join('|') || '$^'})\\[(.*?)\\]`, 'g')
      const text = source.replace(numbers, 'laneOf($1[quadOf($2)], $2)').replaceAll('Quads[', '[')
      const kernel = compiler.createKernel<Handle>(text, settingsFor(quads))
      return {
        run: async (_, values) => {
          if (since.made > BUSY.bytes || performance.now() - since.time > BUSY.milliseconds) await settle()
          const result = kernel(...values)
          // A texture that is still attached to the kernel's framebuffer would outlive its deletion.
          attach(null)
          return counted(result)
        },
        destroy: () => kernel.destroy(),
      }
    },
    upload: (data, quads) => {
      const size = utils.closestSquareDimensions(quads)
      const texels = new Float32Array(4 * size[0] * size[1])
      texels.set(data)
      const texture = gl.createTexture()
      gl.bindTexture(gl.TEXTURE_2D, texture)
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST)
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST)
      gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA32F, size[0], size[1], 0, gl.RGBA, gl.FLOAT, texels)
      return counted(new Texture({ ...blank, texture, size, dimensions: [quads, 1, 1], output: [quads] }))
    },
    download: async (handles) => {
      await settle()
      gl.bindFramebuffer(gl.FRAMEBUFFER, reader)
      return handles.map(({ texture, size: [width, height] }) => {
        const texels = new Float32Array(4 * width * height)
        attach(texture)
        gl.readPixels(0, 0, width, height, gl.RGBA, gl.FLOAT, texels)
        attach(null)
        return texels
      })
    },
    free: (handle) => {
      gl.deleteTexture(handle.texture)
      since.freed += bytesOf(handle)
    },
    trim: reclaim,
    watch: () => async () => {
      const errors: number[] = []
      for (let code = gl.getError(); code !== gl.NO_ERROR; code = gl.getError()) errors.push(code)
      if (errors.includes(gl.OUT_OF_MEMORY)) return 'it ran out of memory'
      return errors.length > 0 ? `WebGL error ${errors.join(', ')}` : undefined
    },
    isLost: () => gl.isContextLost(),
    close: () => {
      close()
      reclaim()
    },
  }
}

/** A WebGL2 context that can draw float32 textures, if there is one. */
export const findWebGl2 = (): Offer<Handle> | undefined => {
  const attributes = { alpha: false, antialias: false, depth: false, powerPreference: 'high-performance' } as const
  const gl = new OffscreenCanvas(1, 1).getContext('webgl2', attributes)
  if (!gl?.getExtension('EXT_color_buffer_float')) return undefined
  const renderer = gl.getExtension('WEBGL_debug_renderer_info')?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER
  const close = (): void => gl.getExtension('WEBGL_lose_context')?.loseContext()
  return { ...adapterOf(String(gl.getParameter(renderer))), open: (meter) => open(gl, close, meter), decline: close }
}
