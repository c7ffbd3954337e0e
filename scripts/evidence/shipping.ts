// Writes models/evidence.json, in which the nuisances are in thousandths, and all other values in hundredths.
import { fileURLToPath } from 'node:url'
import { format, resolveConfig } from 'prettier'
import { mapNamed, type Named } from '../../lib/core/collections.js'
import type { Floats, Tensor } from '../../lib/core/tensor.js'
import { PROFILED } from '../../lib/met/evidence/weights.js'
import { writeAtomically } from '../../lib/node/files.js'
import type { Episode } from './episodes.js'
import type { Source } from './sources.js'
import { backboneProfile, usualScores } from './training.js'

const inHundredths = (values: ArrayLike<number>): number[] => Array.from(values, (value) => Math.round(100 * value))

export const ship = async (
  network: Named<Tensor>,
  sources: readonly Source[],
  episodes: readonly Episode[],
  nuisances: Named<readonly Floats[]>,
): Promise<void> => {
  const file = fileURLToPath(new URL('../../models/evidence.json', import.meta.url))
  const profiles = mapNamed(PROFILED, (_, name) => inHundredths(backboneProfile(sources, name)))
  const text = JSON.stringify({
    network: mapNamed(network, ({ shape, data }) => ({ shape, hundredths: inHundredths(data) })),
    profiles,
    usual: mapNamed(usualScores(network, episodes), inHundredths),
    nuisances: mapNamed(nuisances, (rows) => rows.map((row) => Array.from(row, (value) => Math.round(1000 * value)))),
  })
  await writeAtomically(file, await format(text, { ...(await resolveConfig(file)), filepath: file }))
}
