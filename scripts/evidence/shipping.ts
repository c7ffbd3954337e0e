// Writes lib/met/evidence/trained.ts.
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
  const file = fileURLToPath(new URL('../../lib/met/evidence/trained.ts', import.meta.url))
  const profiles = mapNamed(PROFILED, (_, name) => inHundredths(backboneProfile(sources, name)))
  const text = [
    '// Written by `npm run evidence -- train`. All but the shapes are in hundredths.',
    `export const NETWORK = ${JSON.stringify(mapNamed(network, ({ shape, data }) => ({ shape, hundredths: inHundredths(data) })))}`,
    `export const PROFILES: Record<string, number[]> = ${JSON.stringify(profiles)}`,
    `export const USUAL = ${JSON.stringify(mapNamed(usualScores(network, episodes), inHundredths))}`,
  ]
  await writeAtomically(file, await format(text.join('\n'), { ...(await resolveConfig(file)), filepath: file }))
}
