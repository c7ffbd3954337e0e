// Writes models/evidence.json, in which all but the shapes are in hundredths.
import { fileURLToPath } from 'node:url'
import { format, resolveConfig } from 'prettier'
import { mapNamed, type Named } from '../../lib/core/collections.js'
import type { Tensor } from '../../lib/core/tensor.js'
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
): Promise<void> => {
  const file = fileURLToPath(new URL('../../models/evidence.json', import.meta.url))
  const profiles = mapNamed(PROFILED, (_, name) => inHundredths(backboneProfile(sources, name)))
  const text = JSON.stringify({
    network: mapNamed(network, ({ shape, data }) => ({ shape, hundredths: inHundredths(data) })),
    profiles,
    usual: mapNamed(usualScores(network, episodes), inHundredths),
  })
  await writeAtomically(file, await format(text, { ...(await resolveConfig(file)), filepath: file }))
}
