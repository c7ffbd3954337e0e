import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { parseHTML } from 'linkedom'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { unwrap } from '../../lib/core/failure.js'
import { rocFigure, trainingFigures } from '../../lib/lab/report/curves.js'
import { confusionFigure, evrFigure, roundTicks } from '../../lib/lab/report/distributions.js'
import { METHOD_COLOURS, ROLE_COLOURS, spanning } from '../../lib/lab/report/drawing.js'
import { focused } from '../../lib/lab/report/focus.js'
import { escaped, latexOf } from '../../lib/lab/report/latex.js'
import { markdownOf } from '../../lib/lab/report/markdown.js'
import { figuresOf } from '../../lib/lab/report/page.js'
import { outlineOf } from '../../lib/lab/report/findings.js'
import { evaluateMethods, trainModel, writeReport } from '../../lib/entries/node.js'
import { methodNamed } from '../../lib/lab/baselines/methods.js'
import { launchChromium, withChromium } from '../support/browser.js'
import { clusters } from '../support/clusters.js'
import { scratch } from '../support/command.js'
import { assertCompiles, hasLatex } from '../support/latex.js'

const root = scratch()
const at = (name) => join(root, name)
const data = clusters({ classes: 12, spread: 0.9 })
const SMALL = { episodes: 6, queries: 3 }
const settings = { epochs: 1, episodes: 1, validationEpisodes: 2, epsilon: 250 }
const model = unwrap(await trainModel(data, { method: methodNamed('met'), preset: 'paper', settings }))
const NAMES = ['protonet', 'protonet-probability', 'protonet-normalised', 'knn', 'oslo', 'snatcher', 'met', 'adaptive']
const record = unwrap(
  await evaluateMethods(data, { ...SMALL, model, newClasses: true, methods: NAMES, sources: { data: 'first.npz' } }),
)
const other = unwrap(
  await evaluateMethods(clusters({ classes: 11, seed: 1 }), {
    ...SMALL,
    shots: [1],
    methods: ['protonet'],
    sources: { data: 'second.npz' },
  }),
)

const studyOf = (results, options = {}, curves = []) => {
  const study = { ...outlineOf([{ ...record, results }]), name: 'toy', results, curves }
  return focused([study], options)[0]
}

/** A 1-shot result whose every metric has these values in its episodes. */
const resultOf = (label, values, more = {}) => {
  const [first] = record.results
  const perEpisode = Object.fromEntries(['accuracy', 'auroc', 'aupr', 'fpr95', 'oscr'].map((name) => [name, values]))
  return { ...first, label, breakdown: { ...first.breakdown, perEpisode }, ...more }
}

const textsOf = ({ svg }, selector = 'text') =>
  [...parseHTML(svg).document.querySelectorAll(selector)].map(({ textContent }) => textContent)
const ticksOf = (panel, axis) => textsOf(panel, `[aria-label="${axis}-axis tick label"] text`)

test('LaTeX sets the best mean in bold, the least of FPR95, and both of a tie', () => {
  const results = [resultOf('a', [58, 62]), resultOf('b', [70, 70]), resultOf('c', [70.001, 70.001])]
  const rows = latexOf([studyOf(results)])
    .split('\n')
    .map((line) => line.replace(/\\,\{\\scriptsize|[${}]|\\\\$/g, '').trim())
  // a has the interval 1.96 · 2 / √2, and so has its difference from a constant.
  assert.ok(rows.includes('a & 60.00\\pm2.77 &'))
  assert.ok(rows.includes('b & \\mathbf70.00\\pm0.00 & +10.00\\pm2.77'))
  assert.ok(rows.includes('c & \\mathbf70.00\\pm0.00 & +10.00\\pm2.77'))
  assert.ok(rows.includes('a & 60.00\\pm2.77 & \\mathbf60.00\\pm2.77 & 60.00\\pm2.77'))
})

test("TeX obeys nothing in a user's text", () => {
  assert.is(escaped('a_b & 5% #$ {x}'), 'a\\_b \\& 5\\% \\#\\$ \\{x\\}')
  assert.is(
    escaped('\\input^^~\n[a--b]'),
    '\\textbackslash{}input\\textasciicircum{}\\textasciicircum{}\\textasciitilde{} {[}a-{}-b{]}',
  )
})

if (!hasLatex) console.log('skipped: the LaTeX tables compile (install pdflatex and booktabs to run this)')
else {
  test('the LaTeX tables compile, whatever the rows are called', async () => {
    const signs = String.fromCharCode(...Array.from({ length: 127 }, (_, code) => code + 1))
    const labels = [
      '[1]',
      '*',
      signs.slice(0, 48),
      signs.slice(57, 65) + signs.slice(90, 96) + signs.slice(122),
      'λ=1 café',
    ]
    const results = labels.map((label) => resultOf(label, [1, 2], { transductive: true }))
    const odd = { ...record, data: { ...record.data, path: 'a\n\\bad^^M\\bad.npz' }, results }
    unwrap(await writeReport([odd, other], { latex: at('odd.tex'), names: ['50% & more', '#2'] }))
    assertCompiles(at('odd.tex'))
  })
}

test('a row is marked in every table if any of its seeds did not learn, and the search is shown', () => {
  const seeds = [50, 53, 56].map((end) =>
    resultOf('a', [1, 2], { search: { trainings: 3, choices: 7, start: 50, end, kept: `at ${end}` } }),
  )
  const study = studyOf([...seeds.reverse(), resultOf('b', [1, 2])])
  const tables = markdownOf([study])
  assert.match(tables, /^§ a did not learn: .* \(1 of 3 seeds\)\.$/m)
  assert.match(tables, '| a § | 3 | 7 | 50.00 | 53.00 | at 56 |\n| b | – |')
  assert.not.match(tables, '| a |')
  assert.match(markdownOf([study, { ...study, name: 'again' }]), '(again, 1 of 3 seeds).')
  assert.not.match(latexOf([study]), /^a &/m)
})

test('results on two data sets make one table across them, with dashes where a method is missing', async () => {
  const tables = unwrap(await writeReport([record, other], { svg: at('two'), highlight: ['protonet'] }))
  const figure = ({ auroc }) => `${auroc.mean.toFixed(2)} ± ${auroc.interval.toFixed(2)}`
  const own = record.results.filter(({ label }) => label === 'protonet')
  assert.match(tables, '| Method | first, 1-shot | first, 5-shot | second, 1-shot |')
  assert.match(tables, `| protonet | ${[...own, ...other.results].map(figure).join(' | ')} |`)
  assert.match(tables, /\| knn \| [^|]+ \| [^|]+ \| – \|/)
  assert.ok(['first-roc.svg', 'second-roc.svg'].every((name) => readdirSync(at('two')).includes(name)))
  assert.match((await writeReport([record, other], { names: ['one'] })).left.message, 'there are 2 (first, second)')
})

test("an evaluation of a study's episodes joins the study's own table", async () => {
  const [inside, outside] = ['protonet', 'knn'].map((name) => ({
    ...record,
    results: record.results.filter(({ label }) => label === name),
  }))
  writeFileSync(at('inside.json'), JSON.stringify(inside))
  writeFileSync(
    at('study.json'),
    JSON.stringify({ format: 1, ...outlineOf([inside]), evaluations: ['inside.json'], logs: [] }),
  )
  const tables = unwrap(await writeReport([outside, root]))
  assert.not.match(tables, 'across data sets')
  assert.match(tables, /\| protonet \|.*\n\| knn \|.* \| [+-]\d/)
})

test('a wrong choice of rows is refused with the right ones', async () => {
  for (const options of [{ highlight: ['met', 'mat'] }, { confusion: 'mat' }, { against: 'mat' }])
    assert.match((await writeReport([record], options)).left.message, 'no row is named "mat": choose from protonet, ')
  assert.match((await writeReport([record], { highlight: NAMES })).left.message, 'at most 6')
  assert.match(unwrap(await writeReport([record], { against: 'knn' })), 'Δ is the row less knn')
})

const [figures] = figuresOf([studyOf(record.results)])

test('every figure of the methods shows each one or names it in its caption', () => {
  assert.equal(
    figures.map(({ name }) => name),
    ['roc', 'class-scores', 'evr', 'compactness', 'tsne', 'confusion'],
  )
  for (const { name, keys, panels, caption } of figures.slice(0, -1)) {
    const words = [caption, ...[...keys, ...panels].flatMap((drawn) => textsOf(drawn))].join(' ').split(/[\s.,;]+/)
    assert.equal(
      NAMES.filter((method) => !words.includes(method)),
      [],
      name,
    )
  }
})

test('the ROC curves share a plot, and a colour means one thing', () => {
  const uses = ({ panels }, colours) =>
    colours.filter((colour) => panels.some(({ svg }) => svg.includes(colour))).length
  assert.equal(
    figures.map((figure) => uses(figure, METHOD_COLOURS)),
    [6, 0, 0, 0, 0, 0],
  )
  assert.equal(
    figures.map((figure) => uses(figure, Object.values(ROLE_COLOURS))),
    [0, 2, 0, 2, 2, 0],
  )
  // Eight methods and the diagonal.
  assert.equal(
    figures[0].panels.map(({ svg }) => svg.split('aria-label="line"').length - 1),
    [9, 9],
  )
  const [{ keys }] = rocFigure(studyOf(record.results, { highlight: ['oslo', 'knn'] }))
  assert.equal(
    keys.map(({ title }) => title),
    ['oslo', 'knn', 'other methods', 'chance'],
  )
})

test('the confusion matrix is of MET, or of the method that is asked for', () => {
  const titleWith = (options) => confusionFigure(studyOf(record.results, options))[0].panels[0].title
  assert.equal([titleWith({}), titleWith({ confusion: 'oslo' })], ['met, 1-shot', 'oslo, 1-shot'])
})

test('the EVR histogram has round ticks and marks ε', () => {
  assert.equal(roundTicks(230, 4100), [200, 500, 1000, 2000, 5000])
  assert.equal(roundTicks(1.02, 1.25), [1, 1.1, 1.2, 1.3])
  assert.equal(roundTicks(20, 20), [20, 30])
  const wide = roundTicks(3e-4, 2e13)
  assert.ok(wide.length <= 6 && wide[0] <= 3e-4 && wide.at(-1) >= 2e13, wide.join())
  const [{ panels }] = evrFigure(studyOf(record.results))
  for (const panel of panels) {
    assert.ok(textsOf(panel).includes('ε = 250'))
    assert.match(ticksOf(panel, 'x').join(' '), /^((0\.0*)?\d(0*|e\d+)( |$)){2,}$/)
  }
})

test('a slight change looks slight, and a run of no epochs has no curve', () => {
  assert.equal(
    [spanning([60, 61], 5), spanning([99, 100], 5), spanning([10, 90], 5)],
    [
      [58, 63],
      [95, 100],
      [10, 90],
    ],
  )
  const curve = (name, accuracies) => ({
    name,
    epochs: accuracies.map((accuracy, epoch) => ({
      epoch,
      loss: epoch > 0 ? 1 - 0.008 * epoch : null,
      accuracy,
      auroc: 60,
    })),
  })
  const curves = [curve('moves', [50, 51, 52]), curve('stuck', [20, 20, 20]), curve('short', [50])]
  const [validation, loss] = trainingFigures(studyOf(record.results, {}, curves))
  assert.equal(
    loss.panels.map(({ title }) => title),
    ['moves', 'stuck'],
  )
  assert.equal(ticksOf(loss.panels[0], 'y'), ['0', '0.5', '1'])
  assert.ok(ticksOf(validation.panels[0], 'y').length >= 3)
  assert.match(loss.caption, /nothing to learn or only one epoch: short\./)
})

withChromium(test)('at 390 pixels the page does not scroll sideways, and no figure is shrunk or broken', async () => {
  unwrap(await writeReport([record], { out: at('report.html'), highlight: ['met'] }))
  const browser = await launchChromium()
  try {
    const page = await browser.newPage({ viewport: { width: 390, height: 800 } })
    await page.goto(pathToFileURL(at('report.html')).href)
    assert.is(await page.evaluate('document.documentElement.scrollWidth'), 390)
    const scales = await page.evaluate('[...document.images].map((image) => image.width / image.naturalWidth)')
    assert.ok(scales.length > 10 && scales.every((scale) => scale >= 1 && scale < 1.2), scales.join())
  } finally {
    await browser.close()
  }
  assert.match(readFileSync(at('report.html'), 'utf8'), /<b>\d+\.\d\d<\/b>/)
})

test.run()
