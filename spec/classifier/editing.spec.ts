import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import * as met from '../../lib/entries/index.js'
import {
  addExamples,
  enrol,
  fitHead,
  listExamples,
  moveExample,
  removeExample,
  renameClass,
  unwrap,
  withId,
} from '../../lib/entries/index.js'
import { assertRefused, cluster, clusters, headModel, TOY } from '../support/classifiers.js'
import { assertClose } from '../support/close.js'

const width = 32
const LABELS = ['a', 'b', 'c', 'd']
const label = fc.constantFrom(...LABELS, null)
const edit = fc.record({
  kind: fc.constantFrom('add', 'add', 'copy', 'remove', 'move', 'rename', 'drop', 'save'),
  at: fc.nat(),
  label,
})

/** One edit, made to a classifier and to a plain list of its examples. */
const apply = async (classifier, list, { kind, at, label }, id) => {
  const one = list[at % list.length]
  if (kind === 'add' || one === undefined) {
    const [row] = cluster(`${label}`, 1, { width, spread: 0.6, draw: at })
    return [await addExamples(classifier, [[label, [withId(id, row)]]]), [...list, { id, label, row }]]
  }
  if (kind === 'copy')
    return [await addExamples(classifier, [[label, [withId(id, one.row)]]]), [...list, { ...one, id, label }]]
  if (kind === 'remove') return [await removeExample(classifier, one.id), list.filter((other) => other !== one)]
  if (kind === 'move')
    return [
      await moveExample(classifier, one.id, label),
      list.map((other) => (other === one ? { ...one, label } : other)),
    ]
  if (kind === 'save' || one.label === null) return [met.classifierFromBytes(met.classifierToBytes(classifier)), list]
  if (kind === 'drop')
    return [await met.removeClass(classifier, one.label), list.filter((other) => other.label !== one.label)]
  return [
    await renameClass(classifier, one.label, id),
    list.map((other) => (other.label === one.label ? { ...other, label: id } : other)),
  ]
}

const WAYS = {
  evidential: {},
  'evidential, keeping': { keep: 0.9 },
  euclidean: { metric: 'euclidean' },
  'cosine, balanced': { metric: 'cosine', balanced: true },
  'adaptive, rejecting': { metric: 'adaptive', reject: 0.8 },
  authors: { model: headModel('authors', width), keep: 0.8 },
  practical: { model: unwrap(await fitHead(clusters([...'wxyz'], 6, { width }))), keep: 0.8 },
}

for (const [name, options] of Object.entries(WAYS)) {
  test(`any sequence of edits gives the classifier of enrolling the result afresh [${name}]`, async () => {
    const afresh = async (list) =>
      unwrap(
        await enrol(
          list.map(({ id, label, row }) => [label, [withId(id, row)]]),
          options,
        ),
      )
    const start = clusters(LABELS.slice(1), 4, { width, spread: 0.6 }).flatMap(([label, rows]) =>
      rows.map((row, at) => ({ id: label + at, label, row })),
    )
    const property = fc.asyncProperty(fc.array(edit, { minLength: 3, maxLength: 10 }), async (edits) => {
      let [classifier, list] = [await afresh(start), start]
      for (const [step, change] of edits.entries()) {
        const [outcome, changed] = await apply(classifier, list, change, `new ${step}`)
        ;[classifier, list] = [unwrap(outcome), changed]
      }
      const fresh = await afresh(list.toReversed())
      assert.ok(Buffer.from(met.classifierToBytes(classifier)).equals(met.classifierToBytes(fresh)))
      const queries = cluster('b', 2, { width, draw: 1 })
      assert.equal(await met.classifyMany(classifier, queries), await met.classifyMany(fresh, queries))
    })
    await fc.assert(property, { seed: 1, numRuns: 6 })
  })
}

test('an example without an id of its own keeps the one it is given, and copies get one each', async () => {
  const pets = unwrap(await enrol({ ...TOY, emu: [TOY.cat[0], TOY.cat[0]] }))
  const ids = listExamples(pets).map(({ id }) => id)
  assert.is(new Set(ids).size, 6)
  const moved = unwrap(await moveExample(unwrap(await removeExample(pets, ids[1])), ids.slice(4), 'dog'))
  assert.equal(moved.classes, ['cat', 'dog'])
  assert.equal(
    listExamples(moved).map(({ id }) => id),
    ids.toSpliced(1, 1),
  )
})

test('a file of format 1 has the ids that enrolling gives, and can be edited', async () => {
  const old = unwrap(
    met.classifierFromBytes(readFileSync(new URL('../fixtures/classifier-1-features.met', import.meta.url))),
  )
  assert.equal(listExamples(old), listExamples(unwrap(await enrol(TOY))))
  const edited = unwrap(await removeExample(old, listExamples(old)[0].id))
  assert.equal(edited, unwrap(await enrol({ ...TOY, cat: [[1, 0]] }, { metric: 'euclidean' })))
})

test('a renamed class keeps its held-out examples, and so the guarantee', async () => {
  const known = clusters(['a', 'b'], 10, { draw: 1 })
  const calibrated = unwrap(await met.calibrate(unwrap(await enrol(clusters(['a', 'b'], 3))), { known, keep: 0.95 }))
  const renamed = unwrap(await renameClass(calibrated, 'a', 'z'))
  assert.equal([renamed.classes, renamed.threshold.guaranteed, renamed.warnings], [['b', 'z'], true, []])
  assertClose(renamed.threshold.value, calibrated.threshold.value, 1e-4)
})

test('a threshold set by hand stays, until an aim or another score is asked for', async () => {
  const fitted = unwrap(await enrol(clusters(['a', 'b'], 10)))
  const manual = unwrap(met.withThreshold(fitted, 0.25))
  const [{ id }] = listExamples(manual)
  for (const outcome of [
    await addExamples(manual, clusters(['c'], 3)),
    await removeExample(manual, id),
    await moveExample(manual, id, 'b'),
    await met.removeClass(manual, 'b'),
    await renameClass(manual, 'a', 'c'),
    await met.calibrate(manual, { known: clusters(['a', 'b'], 10, { draw: 1 }), unknown: cluster('x', 3) }),
    await met.calibrate(manual, { metric: 'evidential' }),
  ]) {
    assert.equal(unwrap(outcome).threshold, manual.threshold)
  }
  for (const asked of [{ keep: 0.9 }, { metric: 'cosine' }])
    assert.is(unwrap(await met.calibrate(manual, asked)).threshold.source, 'leave-one-out')
  assert.equal(unwrap(await met.calibrate(manual, {})), fitted)
})

test('an edit that cannot be made is refused with the cause', async () => {
  const pets = unwrap(await enrol({ ...TOY, emu: [withId('ed', [-1, 0])] }))
  assertRefused(await removeExample(pets, ['ed', 'al']), { _tag: 'NoSuchExample' }, /no example "al"$/)
  assertRefused(await moveExample(pets, 'ed', 7), { _tag: 'BadExamples' }, /label is 7, not a string/)
  assertRefused(await renameClass(pets, 'gnu', 'yak'), { _tag: 'NoSuchClass' }, /"gnu"/)
  assertRefused(await renameClass(pets, 'emu', 'cat'), { _tag: 'SameClass' }, /"cat" already/)
  assertRefused(
    await addExamples(pets, { cat: [withId('ed', [1, 1])] }),
    { field: 'examples["cat"][0]' },
    /already has the id "ed"/,
  )
})

test('a decision gives the top classes and the nearest examples when asked', async () => {
  const at = (...xs) => xs.map((x) => withId(`at ${x}`, [x]))
  const line = unwrap(await enrol({ a: at(0, 2), b: at(4, 6), c: at(20) }, { metric: 'euclidean' }))
  const { top, neighbours } = unwrap(await met.classify(line, [3.5], { top: 2, neighbours: 3 }))
  assert.equal(
    top.map(({ label }) => label),
    ['b', 'a'],
  )
  assertClose(
    top.map(({ evidence }) => evidence),
    [1 / 1.5, 1 / 2.5],
    1e-6,
  )
  assert.equal(neighbours, [
    { id: 'at 4', label: 'b', distance: 0.5 },
    { id: 'at 2', label: 'a', distance: 1.5 },
    { id: 'at 6', label: 'b', distance: 2.5 },
  ])
  assert.is(unwrap(await met.classify(line, [0], { top: 9 })).top.length, 3)
  assertRefused(await met.classify(line, [0], { neighbours: 1.5 }), { _tag: 'BadOptions', field: 'neighbours' })
})

test.run()
