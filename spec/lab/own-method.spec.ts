import { spawnSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import weighted from '../../examples/own-method/weighted.js'
import { meanOf, range } from '../../lib/core/collections.js'
import { unwrap } from '../../lib/core/failure.js'
import { toRows } from '../../lib/core/tensor.js'
import { evaluateMethods, exportEpisodes, pairedDifferences, trainModel } from '../../lib/entries/node.js'
import { methodNamed } from '../../lib/lab/baselines/methods.js'
import { assertClose } from '../support/close.js'
import { clusters, featuresCsv } from '../support/clusters.js'
import { met } from '../support/command.js'
import { output, ROOT } from '../support/consumer.js'
import { folderOf } from '../support/files.js'
import { assertCompiles, hasLatex } from '../support/latex.js'

const data = clusters({ classes: 12, spread: 0.9 })
const root = folderOf({ 'data.csv': featuresCsv(data) })
const at = (name) => join(root, name)
const PROTOCOL = { episodes: 8, queries: 4, seed: 3 }
const { episodes } = unwrap(await exportEpisodes(data, PROTOCOL))
const rows = toRows(data.features)

/** ProtoNet in plain loops, from nothing but an exported episode. */
const answer = ({ id, classes, support, supportLabels, queries }) => {
  const prototypes = classes.map((_, n) => {
    const members = support.filter((_, shot) => supportLabels[shot] === n)
    return rows[0].map((_, column) => meanOf(members.map((item) => rows[item][column])))
  })
  const squares = queries.map((item) =>
    prototypes.map((p) => p.reduce((sum, x, column) => sum + (x - rows[item][column]) ** 2, 0)),
  )
  return {
    id,
    nearest: squares.map((row) => row.indexOf(Math.min(...row))),
    scores: squares.map((row) => Math.min(...row)),
  }
}
const answers = episodes.map(answer)
const measure = (scores, options) =>
  evaluateMethods(data, { ...PROTOCOL, methods: [{ label: 'mine', scores }], ...options })

test('scores made elsewhere measure as the same method does here, in any order of episodes', async () => {
  const methods = [{ label: 'mine', scores: { episodes: answers.toReversed() } }, 'protonet']
  const { results } = unwrap(await evaluateMethods(data, { ...PROTOCOL, methods, backend: 'reference' }))
  assert.equal(
    results.map(({ label, shots }) => `${label} ${shots}`),
    ['mine 1', 'protonet 1', 'mine 5', 'protonet 5'],
  )
  for (const [mine, ours] of [results.slice(0, 2), results.slice(2)]) {
    assert.equal(Object.values(unwrap(pairedDifferences(mine, ours))), new Array(5).fill({ mean: 0, interval: 0 }))
    assert.equal(mine.breakdown.confusion, ours.breakdown.confusion)
  }
  assert.match(pairedDifferences(results[0], results[3]).left.message, 'did not meet the same episodes')
})

test('scores keep their double precision, and a paired difference is the first less the second', async () => {
  const scored = (gap) => ({
    episodes: episodes.map(({ id, queryLabels }) => ({
      id,
      nearest: queryLabels.map((label) => Math.max(label, 0)),
      scores: queryLabels.map((label) => 1 + (label === -1 ? gap : 0)),
    })),
  })
  const warnings = []
  const methods = Object.entries({ right: 1e-12, tied: 0, reversed: -1 }).map(([label, gap]) => ({
    label,
    scores: scored(gap),
  }))
  const { results } = unwrap(
    await measure(undefined, { methods, shots: [5], episodes: 3, onWarning: ({ message }) => warnings.push(message) }),
  )
  assert.equal(
    results.map(({ auroc, accuracy }) => [auroc.mean, accuracy.mean]),
    [
      [100, 100],
      [50, 100],
      [0, 100],
    ],
  )
  assertClose(unwrap(pairedDifferences(results[0], results[1])).auroc.mean, 50, 1e-12)
  assert.match(warnings.join('\n'), /^reversed is worse than chance[^\n]*$/)
})

test('scores that do not fit the episodes are refused with the cause', async () => {
  const [first, ...rest] = answers
  const changed = (change) => ({ episodes: [{ ...first, ...change }, ...rest] })
  for (const [scores, options, complaint] of [
    [{ episodes: answers }, { seed: 4 }, /no scores for the episode 1shot-0-/],
    [{ episodes: answers }, { episodes: 9 }, /no scores for the episode 1shot-8-/],
    [{ episodes: [first, ...answers.map((one) => ({ ...one }))] }, {}, /is scored twice/],
    [changed({ scores: first.scores.slice(1) }), {}, /39 scores and 40 nearest labels for 40 queries/],
    [changed({ nearest: first.nearest.with(0, 5) }), {}, /label 5, though labels run from 0 to 4/],
    [changed({ scores: first.scores.with(2, NaN) }), {}, /episodes\.0\.scores\.2/],
  ]) {
    const { left } = await measure(scores, options)
    assert.is(left._tag, 'BadData')
    assert.match(left.message, complaint)
  }
  writeFileSync(at('nan.json'), '{"episodes": [{"id": "a", "nearest": [0, 0], "scores": [0.5, NaN]}]}')
  assert.match((await measure(at('nan.json'))).left.message, /nan\.json: it holds NaN/)
})

test('the commands export episodes and import scores, which are marked and never overwritten', () => {
  const flags = [at('data.csv'), '--episodes', 8, '--queries', 4, '--seed', 3]
  assert.is(met('episodes', ...flags, '--out', at('episodes.json')).status, 0)
  assert.equal(JSON.parse(readFileSync(at('episodes.json'), 'utf8')).episodes, episodes)
  writeFileSync(at('theirs.json'), `\ufeff${JSON.stringify({ transductive: true, episodes: answers }, null, 2)}`)
  const evaluate = (...more) => met('evaluate', ...flags, '--method', `protonet,${at('theirs.json')}`, ...more)
  assert.match(evaluate('--out', at('theirs.json')).stderr, 'it is one of the inputs')
  assert.is(evaluate('--out', at('both.json'), '--export-queries', at('queries.csv')).status, 0)
  assert.is(readFileSync(at('queries.csv'), 'utf8').match(/^theirs,/gm).length, 2 * 8 * 40)
  assert.match(met('report', at('both.json')).stdout, /\| theirs ‡ ¶ \|.*\| \+0\.00 ± 0\.00 \| \+0\.00 ± 0\.00 \|/)
})

test("a method's own slips are named, and its model is not passed over in silence", async () => {
  const protonet = methodNamed('protonet')
  const bind =
    (...table) =>
    (episode) => ({ ...protonet.bind(...table)(episode), nearest: range(3) })
  const { left } = await measure(undefined, { methods: [{ method: { ...protonet, name: 'short', bind } }] })
  assert.match(left.message, 'in episode 0, short gave 40 scores and 3 nearest labels')

  const settings = { epochs: 1, episodes: 2, validationEpisodes: 2 }
  const model = unwrap(await trainModel(data, { method: weighted, settings }))
  const warnings = []
  const watch = { model, newClasses: true, onWarning: ({ message }) => warnings.push(message) }
  unwrap(await measure(undefined, { ...watch, methods: undefined }))
  unwrap(await measure(undefined, { ...watch, methods: [{ method: weighted }], settings: { softnes: 1 } }))
  assert.match(
    warnings.join('\n'),
    /^the model's own method, "weighted", is not built in.*\nsoftnes changes nothing[^\n]*$/,
  )
})

const hasNumpy = spawnSync(process.env.PYTHON ?? 'python3', ['-c', 'import numpy']).status === 0
if (!hasNumpy) console.log('skipped: the example of your own method (PYTHON must name a Python with NumPy)')
else {
  test('the example gets a TypeScript method and scores from Python into one report and one LaTeX table', () => {
    output(ROOT, 'npm', 'run', '-s', 'example:own-method', '--', at('example'))
    const [table] = readFileSync(at('example/tables.tex'), 'utf8').split('\\end{table}')
    // Half of the features are noise, so the method that can learn to ignore them leads.
    assert.match(table, /^protonet & .*\nMET[^&]* & .*\nweighted & \$\\mathbf.*\ncosine \$\^\\P\$ & /m, table)
    assert.match(readFileSync(at('example/report.html'), 'utf8'), />weighted<\/th>.*>cosine ¶<\/th>/)
    if (hasLatex) assertCompiles(at('example/tables.tex'))
  })
}

test.run()
