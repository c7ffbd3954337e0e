import { execSync, spawnSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { parseHTML } from 'linkedom'
import Papa from 'papaparse'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { meanOf, range } from '../../lib/core/collections.js'
import { workersFor } from '../../lib/lab/evaluation/trials.js'
import { methods } from '../../lib/lab/baselines/methods.js'
import { overSeeds } from '../../lib/lab/report/findings.js'
import { assertClose } from '../support/close.js'
import { clusters, featuresCsv, splitCsv } from '../support/clusters.js'
import { met } from '../support/command.js'
import { folderOf, pictureFolder } from '../support/files.js'

const MARKUP = '=<img src=x onerror=alert(1)>&"'
const plain = clusters({ classes: 30, spread: 0.9 })
const data = { ...plain, classes: plain.classes.with(29, MARKUP) }
const partOf = (label) => [['train', 'val', 'test'][Math.floor(label / 10)], label % 2 === 0 ? 'open' : 'closed']
const root = folderOf({
  "it's data.csv": featuresCsv(data),
  'split.csv': splitCsv(data, partOf),
  'pictures.csv': splitCsv({ classes: plain.classes.slice(0, 12) }, (label) => [partOf(2.5 * label)[0], '']),
})
const at = (name) => join(root, name)
const DATA = [at("it's data.csv"), '--split', at('split.csv')]
const rowsOf = (name) => Papa.parse(readFileSync(at(name), 'utf8').trim(), { header: true }).data

const succeed = (...args) => {
  const result = met(...args)
  assert.is(result.status, 0, result.stderr)
  return result
}
const evaluated = (...flags) =>
  succeed('evaluate', ...DATA, '--method', 'protonet,knn', '--episodes', 30, '--json', ...flags).stdout

test('an evaluation is the same each time, and says what it rests on', () => {
  const text = evaluated()
  assert.is(evaluated(), text)
  const { seed, positive, data: source, results } = JSON.parse(text)
  assert.equal([seed, positive, source.sha256.length], [0, 'unknown', 64])
  assert.equal(
    results.map(({ method, shots }) => `${method} ${shots}`),
    ['protonet 1', 'knn 1', 'protonet 5', 'knn 5'],
  )
  assert.not.equal(JSON.parse(evaluated('--seed', 1)).results[0].auroc, results[0].auroc)
})

test('workers give the figures of one thread', () => {
  const wide = clusters({ classes: 10, items: 20, width: 1024, spread: 4 })
  const trial = { episodes: 300, protocol: { ways: 5, unknownWays: 5, queries: 15 } }
  assert.is(workersFor([{ method: methods[0], table: { features: wide.features } }], [trial], 2), 2)
  writeFileSync(at('wide.csv'), featuresCsv(wide))
  const [one, two] = [1, 2].map(
    (threads) =>
      succeed('evaluate', at('wide.csv'), '--shots', 1, '--episodes', 300, '--json', '--threads', threads).stdout,
  )
  assert.is(two, one)
})

test("a data set's own split is used, and --part needs a split", async () => {
  const png = readFileSync(join(await pictureFolder(1, 1), 'class 00/0.png'))
  const files = ['train', 'val', 'test'].flatMap((part) => {
    const items = range(6).map((item) => [`${part}${item}.png`, `${part}${item % 3}`])
    return [[`${part}.csv`, ['filename,label', ...items].join('\n')], ...items.map(([name]) => [`images/${name}`, png])]
  })
  const protocol = ['--ways', 2, '--unknown-ways', 1, '--shots', 1, '--queries', 1, '--episodes', 20]
  succeed(
    'evaluate',
    folderOf(Object.fromEntries(files)),
    '--model',
    'characters',
    ...protocol,
    '--export-classes',
    at('own.csv'),
  )
  assert.equal(new Set(rowsOf('own.csv').map((row) => row.class)), new Set(['test0', 'test1', 'test2']))
  assert.match(met('evaluate', DATA[0], '--part', 'val').stderr, /no val classes.*--part needs --split/)
})

test('evaluations of one name are reported apart, by their files', () => {
  const files = [1, 3].map((k) => (evaluated('--set', `neighbours=${k}`, '--out', at(`${k}.json`)), at(`${k}.json`)))
  const { stdout } = succeed('report', ...files)
  for (const k of [1, 3]) assert.match(stdout, new RegExp(`\\| knn \\S*${k}\\.json`))
})

test('the figures can be counted again from the exported queries', () => {
  const exports = ['queries', 'classes', 'confusion'].flatMap((name) => [`--export-${name}`, at(`${name}.csv`)])
  const { results, differences } = JSON.parse(evaluated('--shots', 1, ...exports))
  const rows = rowsOf('queries.csv')
  const aurocs = results.map(({ method, accuracy, auroc }) => {
    const [known, unknown] = ['known', 'unknown'].map((role) =>
      rows.filter((row) => row.method === method && row.role === role),
    )
    assertClose(accuracy.mean, 100 * meanOf(known.map((row) => Number(row.class === row.nearest))), 1e-9)
    const each = range(30).map((episode) => {
      const [low, high] = [known, unknown].map((side) => side.filter((row) => Number(row.episode) === episode))
      return 100 * meanOf(high.flatMap((u) => low.map((k) => (Math.sign(u.score - k.score) + 1) / 2)))
    })
    const deviation = Math.sqrt(meanOf(each.map((value) => (value - meanOf(each)) ** 2)))
    assertClose([auroc.mean, auroc.interval], [meanOf(each), (1.96 * deviation) / Math.sqrt(30)], 1e-9)
    return auroc.mean
  })
  assertClose(differences[0].auroc.mean, aurocs[1] - aurocs[0], 1e-9)
  for (const [file, column] of [
    ['classes.csv', 'queries'],
    ['confusion.csv', 'count'],
  ]) {
    assert.is(
      rowsOf(file).reduce((total, row) => total + Number(row[column]), 0),
      2 * 30 * 150,
    )
  }
  assert.ok(rows.some((row) => row.class === `'${MARKUP}`) && !rows.some((row) => row.class === MARKUP))
})

test('a method that lacks its trained parts is refused with what to run', () => {
  const { status, stdout, stderr } = met('evaluate', ...DATA, '--method', 'met', '--out', at('never.json'))
  assert.equal([status, stdout, existsSync(at('never.json'))], [2, '', false])
  assert.match(stderr, /^met: .*met train/m)
})

test("seeds widen an interval by Student's t", () => {
  // The seeds' means are 1, 2 and 3, whose standard error is 1 / √3. The episodes do not differ.
  const { mean, interval } = overSeeds([1, 2, 3].map((value) => [value, value]))
  // With 2 degrees of freedom, the central share p lies within p · √(2 / (1 − p²)).
  assertClose([mean, interval], [2, (0.95 * Math.sqrt(2 / (1 - 0.95 ** 2))) / Math.sqrt(3)], 1e-9)
})

const SMALL = [
  '--episodes',
  10,
  ...['epochs=2', 'episodes=3', 'validationEpisodes=3'].flatMap((setting) => ['--set', setting]),
]
const study = (folder, ...flags) => [
  'reproduce',
  ...DATA,
  '--out',
  at(folder),
  '--method',
  'snatcher,paper',
  '--experiments',
  'ablation,sweeps',
  ...SMALL,
  ...flags,
]

test('met reproduce fills every cell, and a second run repeats no job', () => {
  const { stdout, stderr } = succeed(...study('study'))
  assert.match(stderr, /^(\d+) of \1 jobs to run: roughly [\d.]+ (second|minute)/m)
  for (const title of [
    'Open-set detection',
    'Closed-set accuracy',
    'Ablation',
    'AUROC against epsilon',
    'AUROC against lambda',
  ]) {
    assert.match(stdout, `## ${title}`)
  }
  assert.not.match(stdout, '| – |')
  assert.match(stdout, "The paper's Table 3.")
  const times = () => readdirSync(at('study/models')).map((file) => statSync(at(`study/models/${file}`)).mtimeMs)
  const before = times()
  assert.match(succeed(...study('study')).stderr, /^0 of \d+ jobs/m)
  assert.equal(times(), before)
  assert.match(succeed(...study('study', '--episodes', 11, '--estimate')).stdout, /^12 of 20 jobs/)
})

test("no file in a study's folder says where it lies", () => {
  const files = readdirSync(at('study'), { recursive: true }).map((file) => at(`study/${file}`))
  assert.ok(files.length > 30)
  for (const file of files) assert.not(statSync(file).isFile() && readFileSync(file).includes(basename(root)), file)
})

test("the report holds every figure, fetches nothing, and keeps a class's name as text", () => {
  const { document } = parseHTML(readFileSync(at('study/report.html'), 'utf8'))
  const figures = readdirSync(at('study/figures')).map((file) => file.replace('.svg', ''))
  assert.equal(figures.length, 10, figures.join())
  assert.equal(
    [...document.querySelectorAll('[download]')]
      .map((link) => link.getAttribute('download').replace('.svg', ''))
      .sort(),
    figures.sort(),
  )
  assert.ok([...document.querySelectorAll('[src]')].every(({ src }) => src.startsWith('data:')))
  assert.is(document.querySelectorAll('script, [onerror]').length, 0)
  assert.match(document.body.textContent, MARKUP)
  for (const name of figures) assert.not.match(readFileSync(at(`study/figures/${name}.svg`), 'utf8'), /<img|NaN/)
})

const hasParallel = spawnSync('parallel', ['--version']).stdout?.includes('GNU parallel')
if (!hasParallel) console.log('skipped: the listed jobs run under GNU parallel (install it to run this)')
else {
  test('the listed jobs run under GNU parallel, to the same tables', () => {
    for (const stage of ['backbones', 'features', 'models', 'evaluations']) {
      execSync('parallel --will-cite', { input: succeed(...study('scheduled', '--list', stage)).stdout, stdio: 'pipe' })
    }
    assert.is(succeed('report', at('scheduled')).stdout, readFileSync(at('study/tables.md'), 'utf8'))
  })
}

test('a job that fails is named, and the others still give their rows', () => {
  const { status, stdout, stderr } = met(
    ...study('failing', '--method', 'protonet,practical', '--experiments', 'none', '--set', 'headRate=1000'),
  )
  assert.is(status, 1)
  assert.match(stderr, /models\/practical-\w+\.safetensors failed: training stopped at step/)
  assert.match(stdout, /\| protonet \| \d[^\n]*\n\| MET practical \| – /)
})

test('from pictures, backbones are pre-trained and compared, and the hardest pictures are shown', async () => {
  const settings = ['pretrainEpochs=1', 'ways=2', 'unknownWays=2', 'queries=2', 'widths=4,4,4,8'].flatMap((setting) => [
    '--set',
    setting,
  ])
  const flags = [
    '--split',
    at('pictures.csv'),
    '--out',
    at('seen'),
    '--method',
    'protonet-normalised',
    ...SMALL,
    ...settings,
  ]
  assert.match(succeed('reproduce', await pictureFolder(12, 8), ...flags).stdout, /protonet-normalised: resnet12 \| \d/)
  assert.match(readFileSync(at('seen/report.html'), 'utf8'), 'data:image/png;base64')
})

test('a report of a file that is not an evaluation is refused', () => {
  writeFileSync(at('other.json'), '{"format": 1}')
  const { status, stderr } = met('report', at('other.json'), '--out', at('never.html'))
  assert.equal([status, existsSync(at('never.html'))], [2, false])
  assert.match(stderr, /other\.json: .*met evaluate --out/)
})

test.run()
