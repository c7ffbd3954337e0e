import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { shellLine } from '../../lib/cli/shell.js'
import { quantilesOf } from '../../lib/core/collections.js'
import { attempt, unwrap } from '../../lib/core/failure.js'
import { evaluateMethods, makeSplit, planStudy, trainModel, trainToFile, tuneModel } from '../../lib/entries/node.js'
import { classPool } from '../../lib/data/pool.js'
import { decodeSplit } from '../../lib/data/split-file.js'
import { methodNamed } from '../../lib/lab/baselines/methods.js'
import { clusters, featuresCsv, splitCsv } from '../support/clusters.js'
import { MAIN } from '../support/command.js'
import { folderOf } from '../support/files.js'

const data = clusters({ classes: 30 })
const root = folderOf({
  'data.csv': featuresCsv(data),
  'split.csv': splitCsv(data, (label) => [['train', 'val', 'test'][Math.floor(label / 10)], '']),
  'groups.csv': ['class,group', ...data.classes.map((name, label) => `${name},group ${label % 10}`)].join('\n'),
  'typos.csv': 'class,group\nclass 00,a\nclass 01,a\nClass 02,a\n',
  'open.txt': 'class 03\n',
})
const at = (name) => join(root, name)
const [met, protonet] = ['met', 'protonet'].map((name) => methodNamed(name))
const SMALL = { epochs: 1, episodes: 2, validationEpisodes: 2, shots: 1 }
const train = (settings, options, method = met) =>
  trainModel(data, { method, settings: { ...SMALL, ...settings } }, options)
const model = unwrap(await train({ setWeight: 0 }))
const evaluate = (options) => evaluateMethods(data, { model, newClasses: true, shots: [1], episodes: 2, ...options })
const warningsOf = async (job) => {
  const warnings = []
  unwrap(await job({ onWarning: ({ _tag, message }) => _tag === 'NoGain' || warnings.push(message) }))
  return warnings.join('\n')
}

test('the quantile conventions are those of NumPy', () => {
  const methods = ['linear', 'higher', 'inverted_cdf']
  const found = methods.map((method) => [0, 0.5, 0.75, 1].map(quantilesOf([40, 10, 30, 20], method)).join())
  assert.equal(found, ['10,25,32.5,40', '10,30,40,40', '10,20,30,40'])
})

test('training, evaluation and a study refuse a wrong setting with the nearest right one', async () => {
  for (const [settings, complaint] of [
    [{ lamda: 1 }, 'did you mean lambda?'],
    [{ score: 'theorm' }, 'did you mean theorem?'],
    [{ epsilon: '5' }, 'epsilon must be a number above 0'],
    [{ neighbours: 1.5 }, 'neighbours must be a whole number from 1 to 100'],
  ]) {
    const study = planStudy(at('data.csv'), { split: at('split.csv'), out: at('never'), settings })
    for (const { left } of [await train(settings), await evaluate({ settings }), await study]) {
      assert.equal([left._tag, left.field], ['BadSetting', Object.keys(settings)[0]])
      assert.match(left.message, complaint)
    }
  }
  assert.match((await train({ validationEpisodes: 1e9 })).left.message, 'from 1 to 20000')
})

test("a setting that will change nothing gets a warning, and the caller's own method may read any", async () => {
  assert.match(await warningsOf((watch) => train({ neighbours: 3 }, watch)), /^neighbours changes nothing/)
  assert.match(await warningsOf((watch) => evaluate({ settings: { lambda: 2 }, ...watch })), /^lambda changes nothing/)
  assert.match(await warningsOf((watch) => evaluate({ settings: { epsilon: 2 }, ...watch })), /while setWeight is 0/)
  const own = { ...protonet, name: 'metric-net' }
  const trained = unwrap(await train({ myOwn: 'x' }, {}, own))
  assert.equal([trained.settings.myOwn, trained.preset], ['x', undefined])
  unwrap(await evaluate({ methods: [{ method: own }], settings: { myOwn: 'y' } }))
})

test("a model's wrong settings are passed over with a warning", async () => {
  const opened = { ...model, settings: { ...model.settings, epsilon: '5', steps: 'many' } }
  assert.match(await warningsOf((watch) => evaluate({ model: opened, methods: ['oslo'], ...watch })), "model's steps")
  const { results } = unwrap(await evaluate({ model: opened, methods: ['met', 'oslo'] }))
  assert.equal([results[0].settings.epsilon, results[1].settings.steps], [500, 2])
})

test('each result reports the settings that it ran with', async () => {
  const { results } = unwrap(await evaluate({ methods: ['met', 'met-algorithm', 'met-snatcher', 'snatcher'] }))
  assert.equal(
    results.map(({ settings: { score, vacuityWeight, setWeight } }) => [score, vacuityWeight, setWeight].join()),
    ['algorithm,1,0', 'algorithm,0,1', 'snatcher,0,1', 'snatcher,0,1'],
  )
})

test('an abort is a failure', async () => {
  const stopping = () => {
    const controller = new AbortController()
    const stop = () => controller.abort('enough')
    return { signal: controller.signal, onStep: stop, onProgress: stop }
  }
  const toFile = trainToFile(data, { method: met, settings: SMALL }, { out: at('stopped'), ...stopping() })
  for (const { left } of [await toFile, await train({}, stopping()), await evaluate(stopping())])
    assert.equal([left._tag, left.cause], ['Aborted', 'enough'])
})

test('a wrong option is refused by name', async () => {
  const study = (options) => planStudy(at('data.csv'), { out: at('study'), split: at('split.csv'), ...options })
  for (const [outcome, cause] of [
    [await evaluate({ roles: 'fixd' }), /roles .*did you mean fixed/],
    [await evaluate({ shots: [] }), /no number of shots/],
    [await study({ profile: 'fast' }), /profile must be/],
    [await study({ seeds: 0 }), /seeds must be/],
    [await trainModel(data, { method: met, preset: 'papr', settings: SMALL }), /did you mean paper/],
    [await tuneModel(data, { method: met, settings: { ...SMALL, headrate: 1 } }), /did you mean headRate/],
    [
      attempt(() => decodeSplit(Buffer.from('class,split,roles\na,train,open\n'))),
      /line 2 says "open", but not in a column headed "role"/,
    ],
  ])
    assert.match(outcome.left.message, cause)
})

test('a model that was trained on plain features is measured on no others, and none lends a method its search', async () => {
  const split = decodeSplit(readFileSync(at('split.csv')))
  const tuned = unwrap(await tuneModel(data, { method: met, settings: SMALL }, { split, normalise: true }))
  const options = { split, model: tuned.model, methods: ['met-snatcher', 'protonet'] }
  assert.is((await evaluate({ split, normalise: true })).left._tag, 'WrongModel')
  const { results } = unwrap(await evaluate(options))
  assert.equal(
    results.map(({ search }) => search?.trainings),
    [3, undefined],
  )
})

test('a split may name classes by their split folders too', async () => {
  const foldered = { ...data, splitFolders: data.labels.map((label) => (label < 20 ? 'train' : 'test')) }
  const split = data.classes.slice(20).map((name) => ({ name: `test/${name}`, part: 'test' }))
  assert.equal(classPool(foldered, split, 'test').either, [20, 21, 22, 23, 24, 25, 26, 27, 28, 29])
  const { results } = unwrap(await evaluateMethods(foldered, { split, shots: [1], episodes: 2 }))
  assert.match(results[0].breakdown.classes[0].name, /^test\/class 2/)
})

test('classes that a file of groups does not name get a warning', async () => {
  const options = { data, groups: at('typos.csv'), opponents: 'random' }
  assert.match(await warningsOf((watch) => makeSplit({ ...options, ...watch })), /does not name 28 of the 30 classes/)
})

test('a split takes its open classes by similarity, by groups, or from a list', async () => {
  const openOf = async (options) => {
    const { split, reasons } = unwrap(await makeSplit({ data, ...options }))
    assert.equal(
      ['train', 'val', 'test'].map((name) => split.filter(({ part }) => part === name).length),
      [18, 6, 6],
    )
    return split.filter(({ role }) => role === 'open').map(({ name, group }) => [reasons.get(name), group])
  }
  const [similar, grouped] = [await openOf({}), await openOf({ groups: at('groups.csv') })]
  assert.equal([similar.length, grouped.length], [6, 6])
  for (const [reason] of similar) assert.match(reason, /^like class \d+: cosine/)
  for (const [reason, group] of grouped) assert.match(reason, `both in ${group}`)
  assert.equal(await openOf({ list: at('open.txt') }), [['listed', undefined]])
  assert.is((await makeSplit({ data, opponents: 'groups' })).left._tag, 'BadOptions')
})

if (process.platform === 'win32') console.log('skipped: listed jobs and signals (they need a POSIX system)')
else {
  test('a listed command is one line, and gives its program the same words whatever they hold', () => {
    const words = ['a\ntouch x', "it's \\n $HOME `id` %s", 'ends\n', '\r\t\u2028é\\0101']
    const line = shellLine([process.execPath, '-p', 'JSON.stringify(process.argv.slice(1))', ...words])
    assert.not.match(line, /[\n\r\u2028]/)
    assert.equal(JSON.parse(spawnSync('sh', ['-c', line], { cwd: root }).stdout), words)
  })

  for (const signal of ['SIGTERM', 'SIGKILL']) {
    test(`a study that is stopped by ${signal} stops its jobs`, async () => {
      // A script that Node loads first makes the job tell its process number.
      const [script, started] = [at(`${signal}.cjs`), at(`${signal}.pid`)]
      writeFileSync(
        script,
        `if (process.argv[2] === 'tune') require('fs').writeFileSync(${JSON.stringify(started)}, '' + process.pid)`,
      )
      const flags = ['--method', 'paper', '--experiments', 'none', '--set', 'epochs=100000', '--threads', '1']
      const args = [MAIN, 'reproduce', at('data.csv'), '--split', at('split.csv'), '--out', at(signal), ...flags]
      const study = spawn(process.execPath, args, {
        env: { ...process.env, NODE_OPTIONS: `-r ${JSON.stringify(script)}` },
      })
      const pidOfJob = () => Number(existsSync(started) && readFileSync(started, 'utf8'))
      while (!pidOfJob() && study.exitCode === null) await setTimeout(50)
      study.kill(signal)
      assert.equal(await once(study, 'exit'), [null, signal])
      const isRunning = () =>
        /^[^Z]/.test(String(spawnSync('ps', ['-o', 'stat=', '-p', String(pidOfJob())]).stdout).trim())
      for (let tries = 0; tries < 200 && isRunning(); tries++) await setTimeout(100)
      const orphaned = isRunning()
      if (orphaned) process.kill(pidOfJob())
      assert.not(orphaned)
    })
  }
}

test.run()
