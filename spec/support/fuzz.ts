import { unzipSync, zipSync } from 'fflate'
import { attemptAsync } from '../../lib/core/failure.js'
import { range } from '../../lib/core/collections.js'
import { keyOf, split, uniformAt } from '../../lib/core/random.js'
import { classifierFromBytes } from '../../lib/classifier/file.js'
import { decodeFeatureJson, decodeFeatureTable } from '../../lib/data/tables/feature-table.js'
import { decodeNpy, decodeNpz } from '../../lib/data/tables/features.js'
import { decodeLabels, decodeParents } from '../../lib/data/tables/lists.js'
import { modelFromBytes } from '../../lib/models/model-file.js'
import {
  decodeCache,
  decodeCifarBatch,
  decodeFiles,
  decodeStack,
  decodeTieredLabels,
  storedStack,
} from '../../lib/data/layouts/pickled-sets.js'
import { decodeColumns, pictureTableOf } from '../../lib/data/layouts/picture-tables.js'
import { decodePth } from '../../lib/models/pth.js'
import { decodeSplit } from '../../lib/data/split-file.js'
import { isZip } from '../../lib/core/bytes/zip.js'
import { readParquet } from '../../lib/node/data/parquet.js'
import { decodePicture } from '../../lib/node/pictures/picture.js'
import { bytesOf, fixture, python2Pickle } from './files.js'

const decodePictureTable = (name, bytes, options) => pictureTableOf(name, decodeColumns(name, bytes), options)

const labelled = { labelled: true }

/** Each reader of ours, with sound files to damage. */
export const READERS = {
  table: [
    (bytes) => decodeFeatureTable(bytes, labelled),
    fixture('pandas.csv'),
    bytesOf('label,v\ncat,"[1.5, 2]"\ndog,[3. 4.]\n'),
    bytesOf('"V1" "label"\n"1" 0.5 "cat"\n"2" 2 "dog"\n'),
  ],
  queries: [
    (bytes) => decodeFeatureTable(bytes, { labelled: false }),
    bytesOf('1,5;2\n3;4e2\n'),
    bytesOf('# x y\n 1.5  2\n# end\n'),
  ],
  json: [
    (bytes) => decodeFeatureJson(bytes, labelled),
    ...[
      ...Object.values(JSON.parse(Buffer.from(fixture('pandas.json')))),
      '{"a":[[1,2]],"b":[[3,4]]}',
      '[["a",[1]]]',
    ].map(bytesOf),
  ],
  parquet: [(bytes) => readParquet(bytes, labelled), fixture('lists.parquet'), fixture('columns.parquet')],
  labels: [(bytes) => decodeLabels(bytes, 2, {}), bytesOf('a\nb\n'), bytesOf('n\tlabel\n1\ta\n2\tb\n')],
  metadata: [(bytes) => decodePictureTable('metadata.csv', bytes, {}), bytesOf('file_name,label\na.png,cat\n')],
  'metadata lines': [
    (bytes) => decodePictureTable('metadata.jsonl', bytes, {}),
    bytesOf('{"file_name":"a","label":1}'),
  ],
  roboflow: [(bytes) => decodePictureTable('_classes.csv', bytes, {}), bytesOf('filename,a,b\nx.png,0,1\n')],
  cifar: [
    (bytes) => decodeCifarBatch(bytes, [['a'], ['b']]),
    python2Pickle({ data: { shape: [0, 3072], bytes: new Uint8Array() }, fine_labels: [0], coarse_labels: [0] }),
  ],
  cache: [decodeCache, ...[2, 4, 5].map((protocol) => fixture(`cache-${protocol}.pkl`))],
  'tiered labels': [
    (bytes) => decodeTieredLabels(bytes, ''),
    fixture('tiered-labels.pkl'),
    fixture('tiered-named-labels.pkl'),
  ],
  'PNG files': [decodeFiles, fixture('tiered-png-2.pkl')],
  'stored pictures': [storedStack, fixture('tiered-images.npz').subarray(0, 250)],
  'packed pictures': [decodeStack, fixture('tiered-images-compressed.npz')],
  picture: [decodePicture, fixture('grey.png'), fixture('turned.jpg')],
  split: [decodeSplit, bytesOf('class,split,role,group\ncat,train,open,"a,b"\ndog,test,,\n')],
  hierarchy: [decodeParents, bytesOf('class,parent\ncat,feline\nfeline,animal\n')],
  npy: [decodeNpy, fixture('toy_features.npy')],
  npz: [
    (bytes) => decodeNpz(bytes, labelled),
    ...['half.npz', 'fortran.npz', 'objects.npz', 'integers.npz', 'large-objects.npz', 'other-names.npz'].map(fixture),
  ],
  pth: [decodePth, fixture('zip.pth'), fixture('legacy.pth'), fixture('resumable.pth')],
  model: [modelFromBytes, fixture('types.safetensors'), fixture('model-format-1.safetensors')],
  classifier: [classifierFromBytes, fixture('../classifier-1-features.met')],
}

/** A Parquet file is read on a thread of its own, so it gets fewer rounds. */
const SHARES = { parquet: 1 / 30 }

const TELLING_BYTES = [0, 255, 127, ...bytesOf('019-,;"\n{}[]')]

const damaged = (key, sound) => {
  const pick = (index, count) => Math.floor(uniformAt(key, index) * count)
  // Damage within an archive's entry reaches the readers behind the archive's own.
  if (isZip(sound) && sound.at(-22) === 0x50 && pick(0, 3) > 0) {
    const entries = unzipSync(sound)
    const name = Object.keys(entries).at(pick(1, 2)) ?? Object.keys(entries)[0]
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
export const fuzz = async (name, rounds, seed) => {
  const [read, ...files] = READERS[name]
  const tally = { Left: 0, Right: 0 }
  for (const round of range(Math.ceil(rounds * (SHARES[name] ?? 1)))) {
    try {
      const bytes = damaged(split(keyOf(seed), name, round), files[round % files.length])
      tally[(await attemptAsync(async () => read(bytes)))._tag]++
    } catch (cause) {
      throw new Error(`the ${name} reader threw in round ${round} of seed ${seed}: ${cause.stack}`, { cause })
    }
  }
  return { accepted: tally.Right, refused: tally.Left }
}
