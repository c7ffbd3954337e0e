import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { range } from '../../lib/core/collections.js'
import { NO_MODEL } from '../../lib/core/model.js'
import { dot, stack } from '../../lib/core/rows.js'
import * as met from '../../lib/entries/index.js'
import { classifyMany, enrol, unwrap } from '../../lib/entries/index.js'
import { enrolFiles, loadModel } from '../../lib/entries/node.js'
import { withNuisances } from '../../lib/models/nuisances.js'
import { cluster, clusters } from '../support/classifiers.js'
import { assertClose } from '../support/close.js'
import { withHub } from '../support/hub.js'

const WIDE = { width: 48, spread: 0.6 }
const EXAMPLES = clusters(['a', 'b', 'c'], 5, WIDE)
const QUERIES = ['a', 'b', 'stranger'].map((label) => cluster(label, 6, WIDE)[5])
const FIRST_AXIS = { ...NO_MODEL, nuisances: [range(48).map((at) => Number(at === 0))] }

const withFirst = (value) => (row) => [value, ...row.slice(1)]
const scoresOf = async (classifier, queries) =>
  unwrap(await classifyMany(classifier, queries)).map(({ score }) => score)

test('a nuisance counts for nothing, in examples, counter-examples and queries', async () => {
  const unknown = cluster('opponent', 2, WIDE)
  const zeroed = unwrap(await enrol(EXAMPLES.map(([label, rows]) => [label, rows.map(withFirst(0))])))
  const expected = await scoresOf(
    unwrap(await met.calibrate(zeroed, { unknown: unknown.map(withFirst(0)) })),
    QUERIES.map(withFirst(0)),
  )
  const blind = unwrap(await enrol(EXAMPLES, { model: FIRST_AXIS }))
  const taught = unwrap(await met.calibrate(blind, { unknown: unknown.map(withFirst(-30)) }))
  assertClose(await scoresOf(taught, QUERIES.map(withFirst(30))), expected, 1e-5)
  assert.ok((await scoresOf(zeroed, QUERIES.map(withFirst(30))))[0] > 0 && expected[0] < 0)
})

test('a saved classifier keeps its nuisances through an edit', async () => {
  const blind = unwrap(await enrol(EXAMPLES, { model: FIRST_AXIS }))
  const opened = unwrap(met.classifierFromBytes(met.classifierToBytes(blind)))
  const [decision] = unwrap(await classifyMany(unwrap(await met.removeClass(opened, 'c')), [withFirst(30)(QUERIES[0])]))
  assert.is(decision.label, 'a')
})

for (const [name, width, madeBy] of [
  ['siglip2-base', 768, 'siglip on whole pictures at 224 pixels (f60d3c95)'],
  ['dinov2-small', 384, 'dinov2 on whole pictures at 224 pixels (fd8d584a)'],
]) {
  const { nuisances } = withNuisances({ ...NO_MODEL, madeBy })

  test(`the nuisances of ${name} are orthonormal, and come with a file of its features`, async () => {
    const products = nuisances.flatMap((u) => nuisances.map((v) => dot(u, v)))
    const identity = nuisances.flatMap((u) => nuisances.map((v) => Number(u === v)))
    assertClose(products, identity, 0.005)
    const features = stack(cluster('a', 2, { width }))
    const set = { kind: 'features', features, classes: ['a'], labels: [0, 0], names: ['f[0]', 'f[1]'], madeBy }
    assert.equal(unwrap(await enrolFiles(set)).model.nuisances, nuisances)
  })

  withHub(test)(`${name} has them at the size that they were measured at, and at no other`, async () => {
    assert.equal(unwrap(await loadModel(name)).nuisances, nuisances)
    assert.is(unwrap(await loadModel(name, { size: 112 })).nuisances, undefined)
  })
}

test.run()
