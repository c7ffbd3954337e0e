// From picture files to scores, against PyTorch and Pillow.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { wasm } from '../../lib/compute/wasm/index.js'
import { range } from '../../lib/core/collections.js'
import { unwrap } from '../../lib/core/failure.js'
import { sliceRows } from '../../lib/core/tensor.js'
import { predictEpisodes } from '../../lib/lab/evaluation/predict.js'
import { openQueries } from '../../lib/node/data/dataset.js'
import { embedDataset } from '../../lib/node/pictures/embed.js'
import { loadModel } from '../../lib/node/model.js'
import { methodNamed } from '../../lib/lab/baselines/methods.js'
import { classifyMany, enrol } from '../../lib/entries/index.js'
import { assertClose } from '../support/close.js'
import { realPath, unpacked, withRealData } from '../support/real-data.js'

const vector = (name) => JSON.parse(readFileSync(realPath(`vectors/images/${name}.json`), 'utf8'))
const toleranceOf = (path) => (path.endsWith('.png') ? 1e-3 : 2e-2)

const featuresOf = async (paths, model) => {
  const [pictures] = await openQueries(paths)
  return (await embedDataset(pictures, range(paths.length), model, { engine: wasm, threads: 1 })).features
}

const IMAGENET = { size: 84, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] }
for (const [name, file, preprocessing] of [
  ['cifar100-conv4', 'cifar100-conv4.safetensors'],
  ['protonet-miniimagenet-legacy', 'pytorch/protonet-miniimagenet-legacy.pth', IMAGENET],
]) {
  withRealData(test)(`${name} gives PyTorch's features for four pictures`, async () => {
    const model = await loadModel(realPath(`models/${file}`), preprocessing)
    for (const [picture, expected] of Object.entries(vector('expected'))) {
      const features = await featuresOf([realPath(`vectors/images/${picture}`)], model)
      assertClose(features, expected[name], toleranceOf(picture), { label: picture })
    }
  })
}

for (const name of ['omniglot', 'cifar100']) {
  withRealData(test)(`an episode of ${name} files gives PyTorch's scores`, async () => {
    const { support, supportLabels, queries, epsilon, expected, ...about } = vector(`${name}-episode`)
    const model = { ...(await loadModel(realPath(`models/${about.model}`))), settings: { epsilon } }
    const features = await featuresOf(
      [...support, ...queries].map((path) => join(unpacked(name), '..', path)),
      model,
    )
    const asked = sliceRows(features, support.length, features.shape[0])
    const close = (found, field) => assertClose(found, expected[field], toleranceOf(queries[0]), { label: field })
    close(asked, 'queryFeatures')

    const ways = new Set(supportLabels).size
    const episode = {
      ways,
      support: range(support.length),
      supportLabels,
      queries: range(queries.length, support.length),
    }
    const scores = {
      'met-snatcher': 'snatcherScore',
      'met-algorithm': 'metScoreAlgorithm',
      'met-theorem': 'metScoreTheorem',
    }
    for (const [method, field] of Object.entries(scores)) {
      const [found] = predictEpisodes(wasm, methodNamed(method), model, { features }, [episode])
      assert.equal(found.nearest, expected.nearest)
      close({ data: found.scores }, field)
      close(found.details.evr, 'evr')
    }

    const row = (item) => sliceRows(features, item, item + 1).data
    const examples = range(ways).map((n) => [
      String(n),
      episode.support.filter((at) => supportLabels[at] === n).map(row),
    ])
    const decisions = unwrap(await classifyMany(unwrap(await enrol(examples, { model })), episode.queries.map(row)))
    close(
      decisions.map(({ vacuity }) => vacuity),
      'vacuity',
    )
  })
}

test.run()
