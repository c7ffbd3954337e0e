// One workload: each library's result is held to wasm's, and then all are timed in turns. ../gpu.ts starts this.
import { writeSync } from 'node:fs'
import { wasm } from '../../lib/compute/wasm/index.js'
import { median } from '../../lib/core/collections.js'
import { openNodeGpu } from '../../lib/node/gpu.js'
import { checkAgreement, interleaved } from '../measure.js'
import { WORKLOADS } from './workloads.js'

export interface Row {
  readonly library: string
  readonly perSecond?: number
  readonly speedUp?: number
  readonly difference?: number
  readonly problem?: string
}

const failed = (library: string, error: unknown): Row => ({ library, problem: (error as Error).message.split('\n')[0] })

const contest = async (name: string, tiny: boolean): Promise<Row[]> => {
  const engine = await openNodeGpu({ allowSoftware: tiny })
  const { rows, ours, peers } = await WORKLOADS[name](tiny)
  const onWasm = ours(wasm)
  const expected = await onWasm()
  const sound = [{ library: 'met wasm', run: onWasm, difference: 0 }]
  const unsound: Row[] = []
  const entrants = { [`met ${engine.name} on ${engine.adapter}`]: async () => ours(engine), ...peers }
  for (const [library, prepare] of Object.entries(entrants)) {
    try {
      const run = await prepare()
      sound.push({ library, run, difference: checkAgreement(`${library} and wasm`, await run(), expected, 1e-2) })
    } catch (error) {
      unsound.push(failed(library, error))
    }
  }
  const runs = sound.map(({ run }) => run)
  // The check has warmed each up.
  const seconds = (await interleaved(runs, tiny ? 1 : 3, false)).map(median)
  const timed = sound.map(({ library, difference }, at) => ({
    ...{ library, difference },
    ...{ perSecond: rows / seconds[at], speedUp: seconds[0] / seconds[at] },
  }))
  return [...timed, ...unsound]
}

const rows = await contest(process.argv[2], process.argv[3] === 'true').catch((error) => [failed('met gpu', error)])
writeSync(3, JSON.stringify(rows))
process.exit()
