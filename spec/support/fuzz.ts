import { unzipSync, zipSync } from 'fflate'
import { range } from '../../lib/core/collections.js'
import { keyOf, split, uniformAt } from '../../lib/core/random.js'
import { classifierFromBytes } from '../../lib/formats/classifier.js'
import { decodeFeatureTable } from '../../lib/formats/feature-table.js'
import { decodeNpy, decodeNpz } from '../../lib/formats/features.js'
import { decodeParents } from '../../lib/formats/lists.js'
import { modelFromBytes } from '../../lib/formats/model.js'
import { decodePth } from '../../lib/formats/pth.js'
import { decodeSplit } from '../../lib/formats/split.js'
import { isZip } from '../../lib/formats/zip.js'
import { bytesOf, fixture } from './files.js'

const labelled = { labelled: true }

/** Each reader of ours, with sound files to damage. */
export const READERS = {
  table: [(bytes) => decodeFeatureTable(bytes, labelled), fixture('pandas.csv')],
  queries: [(bytes) => decodeFeatureTable(bytes, { labelled: false }), bytesOf('1,5;2\n3;4e2\n')],
  split: [decodeSplit, bytesOf('class,split,role,group\ncat,train,open,"a,b"\ndog,test,,\n')],
  hierarchy: [decodeParents, bytesOf('class,parent\ncat,feline\nfeline,animal\n')],
  npy: [decodeNpy, fixture('toy_features.npy')],
  npz: [
    (bytes) => decodeNpz(bytes, labelled),
    ...['half.npz', 'fortran.npz', 'objects.npz', 'integers.npz'].map(fixture),
  ],
  pth: [decodePth, fixture('zip.pth'), fixture('legacy.pth')],
  model: [modelFromBytes, fixture('types.safetensors'), fixture('model-format-1.safetensors')],
  classifier: [classifierFromBytes, fixture('../classifier-1-features.met')],
}

const TELLING_BYTES = [0, 255, 127, ...bytesOf('019-,;"\n{}[]')]

const damaged = (key, sound) => {
  const pick = (index, count) => Math.floor(uniformAt(key, index) * count)
  // Damage within an archive's entry reaches the readers behind the archive's own.
  if (isZip(sound) && pick(0, 3) > 0) {
    const entries = unzipSync(sound)
    const name = Object.keys(entries)[pick(1, 2)]
    return zipSync({ ...entries, [name]: damaged(split(key, 'entry'), entries[name]) })
  }
  const bytes = [...sound]
  for (const edit of range(1 + pick(2, 3), 1)) {
    const [kind, at, other] = [6, bytes.length, bytes.length].map((count, n) => pick(10 * edit + n, count))
    if (kind === 0) bytes.splice(at, other)
    else if (kind === 1) bytes.splice(at, 0, ...bytes.slice(other, other + 16))
    else bytes[at] = kind === 2 ? pick(10 * edit + 3, 256) : TELLING_BYTES[pick(10 * edit + 3, TELLING_BYTES.length)]
  }
  return Uint8Array.from(bytes)
}

/** Gives a reader damaged files. It may accept or refuse each; if it throws, the error says how to meet it again. */
export const fuzz = (name, rounds, seed) => {
  const [read, ...files] = READERS[name]
  const tally = { Left: 0, Right: 0 }
  for (const round of range(rounds)) {
    try {
      tally[read(damaged(split(keyOf(seed), name, round), files[round % files.length]))._tag]++
    } catch (cause) {
      throw new Error(`the ${name} reader threw in round ${round} of seed ${seed}: ${cause.stack}`, { cause })
    }
  }
  return { accepted: tally.Right, refused: tally.Left }
}
