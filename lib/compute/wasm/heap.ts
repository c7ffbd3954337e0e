import { INFERENCE } from '../../core/binaries.generated.js'
import { mismatch, reshaped, sizeOf, type Shape } from '../../core/shape.js'
import { contiguous, type Tensor } from '../../core/tensor.js'
import { createAllocator, FLOAT, type Span } from './allocator.js'
import { createMemory, instantiate, type Routines, type TrainingRoutines } from './instance.js'

/** Memory that one or more values share. A resident block also keeps the forms that were packed from it. */
interface Block extends Span {
  holders: number
  readonly packed?: Map<string, Value>
}

/** The backend's value: a handle on float32 numbers in WebAssembly memory, owned by the scope at `depth`. */
export interface Value {
  readonly shape: Shape
  readonly address: number
  readonly block: Block
  depth: number
}

const RELEASED = -1

/** One block of a left factor, as kernels/product.ts sizes it, and the spill of its last transpose. */
const WORKSPACE_FLOATS = 64 * 320 + 16

/** Weights stay resident until this many later runs have used others and not them. */
const IDLE_RUNS = 4

export interface Heap {
  readonly memory: WebAssembly.Memory
  readonly routines: Routines
  /** The address of memory that the matrix kernel has to itself. */
  readonly workspace: number
  /** A value with arbitrary contents, which lives until its scope ends. */
  readonly allocate: (shape: Shape) => Value
  readonly zeros: (shape: Shape) => Value
  readonly constant: (value: Tensor) => Value
  readonly resident: (value: Tensor) => Value
  /** What `make` gives, made once and kept between runs as a resident value is. */
  readonly kept: (key: object, make: () => Value) => Value
  readonly reshape: (x: Value, shape: Shape) => Value
  readonly release: (x: Value) => void
  /** A view of a value's numbers, valid until the next allocation. */
  readonly floats: (x: Value) => Float32Array
  /** A copy of a value's numbers. */
  readonly read: (x: Value) => Tensor
  /** Whole numbers as a kernel reads them, in 32 bits each. */
  readonly integers: (values: readonly number[]) => Value
  /** A number as the first or the second operand of one operation, after which its place is used again. */
  readonly scalar: (value: number, place: 0 | 1) => Value
  /** What `make` derives from a value; for a resident value, made once under each name. */
  readonly packed: (x: Value, name: string, make: () => Value) => Value
  readonly scope: (compute: () => readonly Value[]) => readonly Value[]
  /** An outermost scope, which keeps nothing. */
  readonly run: <R>(compute: () => R) => R
}

export type TrainingHeap = Heap & { readonly training: TrainingRoutines }

export const createHeap = (): Heap => {
  const memory = createMemory()
  const { allocate: reserve, free } = createAllocator(memory)
  const scopes: Value[][] = []
  const residents = new Map<object, { readonly value: Value; lastRun: number }>()
  let runs = 0
  let residentsUsed = false

  const handle = (block: Block, shape: Shape): Value => {
    block.holders += 1
    return { shape, address: block.address, block, depth: scopes.length }
  }
  const own = (x: Value): Value => {
    scopes[scopes.length - 1].push(x)
    return x
  }
  const release = (x: Value): void => {
    if (x.depth === RELEASED) return
    x.depth = RELEASED
    if (--x.block.holders > 0) return
    x.block.packed?.forEach(release)
    free(x.block)
  }
  const newBlock = (shape: Shape, packed?: Block['packed']): Block => {
    const { address, bytes } = reserve(sizeOf(shape))
    return { address, bytes, holders: 0, packed }
  }
  const allocate = (shape: Shape): Value => own(handle(newBlock(shape), shape))
  // Views are costly to make, so these serve until the memory grows, which empties them.
  let views = { floats: new Float32Array(0), integers: new Int32Array(0) }
  const whole = (): typeof views =>
    views.floats.length > 0
      ? views
      : (views = { floats: new Float32Array(memory.buffer), integers: new Int32Array(memory.buffer) })
  const floats = ({ address, shape }: Value): Float32Array => new Float32Array(memory.buffer, address, sizeOf(shape))
  const scalars = [handle(newBlock([]), []), handle(newBlock([]), [])]
  const holding = (x: Value, source: Tensor): Value => {
    const { data } = contiguous(source)
    if (data.length > sizeOf(x.shape)) mismatch(`${data.length} values`, x.shape)
    whole().floats.set(data, x.address / FLOAT)
    return x
  }

  const scope: Heap['scope'] = (compute) => {
    const depth = scopes.push([])
    let kept: readonly Value[] = []
    try {
      return (kept = compute())
    } finally {
      const made = scopes.pop() ?? []
      for (const x of kept) if (x.depth === depth) own(x).depth = depth - 1
      for (const x of made) if (x.depth === depth) release(x)
    }
  }

  /** `hold` gives a handle that no scope owns. */
  const keep = (key: object, hold: () => Value): Value => {
    const value = residents.get(key)?.value ?? hold()
    residents.set(key, { value, lastRun: runs })
    residentsUsed = true
    return own(handle(value.block, value.shape))
  }

  const evictIdleResidents = (): void => {
    runs += 1
    residentsUsed = false
    for (const [source, { value, lastRun }] of residents) {
      if (runs - lastRun <= IDLE_RUNS) continue
      release(value)
      residents.delete(source)
    }
  }

  return {
    memory,
    routines: instantiate(INFERENCE, memory),
    workspace: reserve(WORKSPACE_FLOATS).address,
    allocate,
    release,
    floats,
    read: ({ address, shape }) => ({
      shape,
      data: whole().floats.slice(address / FLOAT, address / FLOAT + sizeOf(shape)),
    }),
    integers: (values) => {
      const x = allocate([values.length])
      const { integers } = whole()
      for (let at = 0, to = x.address / FLOAT; at < values.length; at++) integers[to + at] = values[at]
      return x
    },
    scalar: (value, place) => {
      whole().floats[scalars[place].address / FLOAT] = value
      return scalars[place]
    },
    scope,
    zeros: (shape) => {
      const x = allocate(shape)
      floats(x).fill(0)
      return x
    },
    constant: (source) => holding(allocate(source.shape), source),
    resident: (source) => keep(source, () => holding(handle(newBlock(source.shape, new Map()), source.shape), source)),
    kept: (key, make) =>
      keep(key, () => {
        const { block, shape } = make()
        return handle(block, shape)
      }),
    reshape: (x, shape) => own(handle(x.block, reshaped(x.shape, shape))),
    packed: ({ block, shape }, name, make) => {
      const key = `${name} ${shape.join()}`
      const form = block.packed?.get(key) ?? scope(() => [make()])[0]
      if (block.packed?.has(key) === false) block.packed.set(key, handle(form.block, form.shape))
      return form
    },
    run: (compute) => {
      scopes.push([])
      try {
        return compute()
      } finally {
        // Last first, so that each block joins the gap that follows it.
        const made = scopes.pop() ?? []
        for (let at = made.length - 1; at >= 0; at--) release(made[at])
        if (scopes.length === 0 && residentsUsed) evictIdleResidents()
      }
    },
  }
}

/** The address of entry `index` along a value's first axis. */
export const addressOf = ({ address, shape }: Value, index: number): number =>
  address + index * sizeOf(shape.slice(1)) * FLOAT

/** Runs a kernel that needs temporaries, and keeps only its result. */
export const scoped = (heap: Heap, compute: () => Value): Value => heap.scope(() => [compute()])[0]
