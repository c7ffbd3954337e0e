// gpu.js translates a kernel's body. The frame around it is written here, since gpu.js's own loads one number at a
// time, divides only floats, lets a thread write no more than four numbers, and has no workgroup memory.
import { GROUP, type Dialect } from '../kernels/source.js'
import type { Launch } from './device.js'
import { settingsFor, type GpuJs } from './gpu-js.js'

export const dialect: Dialect = {
  number: (operand, position) => `${operand}[${position}]`,
  quad: (operand, quad) => `${operand}Quad(${quad})`,
}

/** A function that gpu.js knows only by its types. Its arguments are a and b. */
interface Native {
  readonly name: string
  readonly argumentTypes: readonly (keyof typeof TYPES)[]
  readonly returnType: keyof typeof TYPES
  readonly body: string
}

const TYPES = { Integer: 'i32', Number: 'f32', 'Array(4)': 'vec4<f32>' }

const NATIVES: readonly Native[] = [
  { name: 'whole', argumentTypes: ['Integer'], returnType: 'Integer', body: 'return a;' },
  { name: 'quot', argumentTypes: ['Integer', 'Integer'], returnType: 'Integer', body: 'return a / b;' },
  { name: 'rem', argumentTypes: ['Integer', 'Integer'], returnType: 'Integer', body: 'return a % b;' },
  { name: 'put', argumentTypes: ['Integer', 'Number'], returnType: 'Number', body: 'result[a] = b; return b;' },
  { name: 'share', argumentTypes: ['Integer', 'Array(4)'], returnType: 'Number', body: 'tile[a] = b; return 0;' },
  { name: 'fromTile', argumentTypes: ['Integer'], returnType: 'Array(4)', body: 'return tile[a];' },
  { name: 'meet', argumentTypes: [], returnType: 'Number', body: 'workgroupBarrier(); return 0;' },
  {
    ...{ name: 'halves', argumentTypes: ['Number', 'Number'], returnType: 'Number' },
    // As a float32 the pair must not be subnormal, or a store may flush it. That moves a tiny b by at most 8e-6.
    body: 'let bits = pack2x16float(vec2(a, b)); return bitcast<f32>(bits | select(0u, 1u << 23, abs(b) < 8e-6));',
  },
  {
    ...{ name: 'widened', argumentTypes: ['Number', 'Number'], returnType: 'Array(4)' },
    body: 'return vec4(unpack2x16float(bitcast<u32>(a)), unpack2x16float(bitcast<u32>(b)));',
  },
]

const declared = ({ name, argumentTypes, returnType }: Native): object => {
  const value = returnType === 'Array(4)' ? '[0, 0, 0, 0]' : '0'
  const source = `function ${name}(${argumentTypes.map((_, at) => 'ab'[at])}) { return ${value}; }`
  return { name, source, argumentTypes, returnType }
}

const defined = ({ name, argumentTypes, returnType, body }: Native): string =>
  `fn fn_${name}(${argumentTypes.map((type, at) => `${'ab'[at]}: ${TYPES[type]}`)}) -> ${TYPES[returnType]} { ${body} }`

/** A shader whose bindings are the count of threads with the plain numbers, then the result, then each operand. */
export const wgslOf = ({ WebGPUKernel, utils }: GpuJs, { source, operands }: Launch): string => {
  const names = utils.getArgumentNamesFromString(source)
  const [buffers, numbers] = [false, true].map((plain) =>
    names.filter((_, at) => (operands[at] === undefined) === plain),
  )
  const fetches = buffers.map((name): Native => ({
    ...{ name: `${name}Quad`, argumentTypes: ['Integer'], returnType: 'Array(4)' },
    body: `return user_${name}[a];`,
  }))
  const natives = [...NATIVES, ...fetches]
  const argumentTypes = operands.map((quads) => (quads === undefined ? 'Number' : 'WebGPUBuffer'))
  const kernel = new WebGPUKernel(source, { ...settingsFor(1), argumentTypes, functions: natives.map(declared) })
  kernel.setupConstants()
  kernel.setupArguments(operands.map(() => 0))
  kernel.translateSource()
  const bindings = buffers.map(
    (name, at) => `
      @group(0) @binding(${at + 2}) var<storage, read> user_${name}: array<vec4<f32>>;
      fn get_user_${name}(z: i32, y: i32, at: i32) -> f32 { return user_${name}[at >> 2][at & 3]; }`,
  )
  // Threads that meet must all get there, so they leave only as a whole group.
  const leader = source.includes('meet()') ? 'first' : 'threadGid.x'
  return `
    struct Params { threads: u32, ${numbers.map((name) => `user_${name}: f32`)} }
    @group(0) @binding(0) var<uniform> params: Params;
    @group(0) @binding(1) var<storage, read_write> result: array<f32>;
    var<workgroup> tile: array<vec4<f32>, ${GROUP.quads}>;
    ${bindings.join('')}
    ${natives.map(defined).join('\n')}
    @compute @workgroup_size(${GROUP.threads})
    fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) me: u32) {
      let first = (id.x + id.y * groups.x) * ${GROUP.threads};
      let threadGid = vec3u(first + me, 0, 0);
      if (${leader} >= params.threads) { return; }
      let data_index = i32(threadGid.x);
      ${kernel.translatedBody}
    }`
}
