// gpu.js translates a kernel's body. The frame around it is written here, since gpu.js's own loads one number at a
// time, divides only floats, lets a thread write no more than four numbers, and has no workgroup memory.
import { GROUP } from '../kernels/source.js'
import type { Launch } from './device.js'
import { settingsFor, type GpuJs } from './gpu-js.js'

/** As a float32 a pair of `halves` must not be subnormal, or a store may flush it. That moves a tiny b by at most 8e-6. */
const NATIVES = `
  fn fn_whole(a: i32) -> i32 { return a; }
  fn fn_quot(a: i32, b: i32) -> i32 { return a / b; }
  fn fn_rem(a: i32, b: i32) -> i32 { return a % b; }
  fn fn_put(a: i32, b: f32) -> f32 { result[a] = b; return b; }
  fn fn_share(a: i32, b: vec4f) -> f32 { tile[a] = b; return 0; }
  fn fn_fromTile(a: i32) -> vec4f { return tile[a]; }
  fn fn_meet() -> f32 { workgroupBarrier(); return 0; }
  fn fn_halves(a: f32, b: f32) -> f32 {
    return bitcast<f32>(pack2x16float(vec2(a, b)) | select(0u, 1u << 23, abs(b) < 8e-6));
  }
  fn fn_widened(a: f32, b: f32) -> vec4f {
    return vec4(unpack2x16float(bitcast<u32>(a)), unpack2x16float(bitcast<u32>(b)));
  }`

const TYPES: Readonly<Record<string, string>> = { i32: 'Integer', f32: 'Number', vec4f: 'Array(4)' }

/** Stubs of the functions in some WGSL, from which gpu.js learns their types. */
const stubsOf = (wgsl: string): object[] =>
  [...wgsl.matchAll(/fn fn_(\w+)\((.*?)\) -> (\w+)/g)].map(([, name, parameters, result]) => ({
    name,
    source: `function ${name}(${parameters.replace(/: \w+/g, '')}) { return ${result === 'vec4f' ? '[0, 0, 0, 0]' : 0}; }`,
    argumentTypes: [...parameters.matchAll(/: (\w+)/g)].map(([, type]) => TYPES[type]),
    returnType: TYPES[result],
  }))

/** A shader whose bindings are the count of threads with the plain numbers, then the result, then each operand. */
export const wgslOf = ({ WebGPUKernel, utils }: GpuJs, { source, operands }: Launch): string => {
  const names = utils.getArgumentNamesFromString(source)
  const [buffers, numbers] = [false, true].map((plain) =>
    names.filter((_, at) => (operands[at] === undefined) === plain),
  )
  const bindings = buffers.map(
    (name, at) => `
      @group(0) @binding(${at + 2}) var<storage, read> user_${name}: array<vec4f>;
      fn get_user_${name}(z: i32, y: i32, at: i32) -> f32 { return user_${name}[at >> 2][at & 3]; }
      fn fn_${name}Quad(at: i32) -> vec4f { return user_${name}[at]; }`,
  )
  const natives = NATIVES + bindings.join('')
  const argumentTypes = operands.map((quads) => (quads === undefined ? 'Number' : 'WebGPUBuffer'))
  const text = source.replace(/Quads\[(.*?)\]/g, 'Quad($1)')
  const kernel = new WebGPUKernel(text, { ...settingsFor(1), argumentTypes, functions: stubsOf(natives) })
  kernel.setupConstants()
  kernel.setupArguments(operands.map(() => 0))
  kernel.translateSource()
  // Threads that meet must all get there, so they leave only as a whole group.
  const leader = source.includes('meet()') ? 'first' : 'threadGid.x'
  return `
    struct Params { threads: u32, ${numbers.map((name) => `user_${name}: f32`)} }
    @group(0) @binding(0) var<uniform> params: Params;
    @group(0) @binding(1) var<storage, read_write> result: array<f32>;
    var<workgroup> tile: array<vec4f, ${GROUP.quads}>;
    ${natives}
    @compute @workgroup_size(${GROUP.threads})
    fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) me: u32) {
      let first = (id.x + id.y * groups.x) * ${GROUP.threads};
      let threadGid = vec3u(first + me, 0, 0);
      if (${leader} >= params.threads) { return; }
      let data_index = i32(threadGid.x);
      ${kernel.translatedBody}
    }`
}
