import { createRequire } from 'node:module'
import { mapNamed, type Named } from '../core/collections.js'
import { unwrap, type Outcome } from '../core/failure.js'

/** Worker threads that each run one function. */
export interface Pool<Task, Answer> {
  /** Rejects with a `MetError` if the worker refused the task. */
  readonly run: (task: Task) => Promise<Answer>
  /** Drops the tasks that have not begun, and waits for the others. */
  readonly close: () => Promise<void>
}

export interface PoolOptions {
  readonly threads: number
  /** What each worker is given once. Its tensors are copied once, into memory that all the workers read. */
  readonly workerData?: unknown
  /** More than one lets a worker compute while another of its tasks waits. */
  readonly tasksEach?: number
}

/** The longest that a timer can wait. Ending a thread while it is inside a decoder can crash the process. */
const NEVER = 2 ** 31 - 1

const isPlain = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype

/** Plain data with its floats in shared memory. Cloning would copy them for each worker, and all that a view leaves out. */
const shared = (value: unknown, copies = new Map<unknown, unknown>()): unknown => {
  if (Array.isArray(value)) return value.map((item) => shared(item, copies))
  if (isPlain(value)) return mapNamed(value as Named<unknown>, (item) => shared(item, copies))
  if (!(value instanceof Float32Array || value instanceof Float64Array)) return value
  if (value.buffer instanceof SharedArrayBuffer) return value
  if (!copies.has(value)) {
    const memory = new SharedArrayBuffer(value.byteLength)
    const copy = value instanceof Float32Array ? new Float32Array(memory) : new Float64Array(memory)
    copy.set(value)
    copies.set(value, copy)
  }
  return copies.get(value)
}

/**
 * @param name - `node/embed` stands for `node/embed-worker.ts`, as built. Its default export answers with a `Outcome`,
 * because an exception would lose its class on the way.
 */
export const openPool = async <Task, Answer>(
  name: string,
  { threads, workerData, tasksEach = 1 }: PoolOptions,
): Promise<Pool<Task, Answer>> => {
  const { Piscina } = await import('piscina')
  const pool = new Piscina<Task, Outcome<Answer>>({
    filename: createRequire(import.meta.url).resolve(`#workers/${name}`),
    workerData: shared(workerData),
    minThreads: threads,
    maxThreads: threads,
    concurrentTasksPerWorker: tasksEach,
    // A worker that sleeps between tasks cannot hear that the other one's wait is over.
    atomics: tasksEach > 1 ? 'disabled' : 'sync',
    closeTimeout: NEVER,
    execArgv: [],
  })
  return { run: async (task) => unwrap(await pool.run(task)), close: () => pool.close({ force: true }) }
}
