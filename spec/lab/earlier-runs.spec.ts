// The fixtures are runs that ee2f996 left after one epoch of two, its logs of the same runs unbroken, and its study.
import { cpSync, existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { unwrap } from '../../lib/entries/index.js'
import { methodNamed } from '../../lib/entries/methods.js'
import { loadModel, loadSplit, openDataset, planStudy, trainToFile, writeReport } from '../../lib/entries/node.js'
import { assertClose } from '../support/close.js'
import { scratch } from '../support/command.js'
import { ROOT } from '../support/consumer.js'

const root = scratch()
for (const folder of ['releases/a27a801', 'runs-ee2f996'])
  cpSync(join(ROOT, 'spec/fixtures', folder), root, { recursive: true })
const at = (name) => join(root, name)
const [data, split] = [unwrap(await openDataset(at('features.csv'))), unwrap(await loadSplit(at('split.csv')))]
const [method, init] = [unwrap(methodNamed('met')), unwrap(await loadModel(at('paper.safetensors')))]
const settings = { epochs: 2, episodes: 3, validationEpisodes: 3 }
const lastOf = (log) => JSON.parse(readFileSync(at(log), 'utf8').trim().split('\n').at(-1))

for (const [name, recipe, classes] of [
  ['no-split', {}, undefined],
  ['no-val', { preset: 'authors' }, split.filter(({ part }) => part !== 'val')],
  ['init', { init }, split],
]) {
  test(`the checkpoint ${name} goes on as that release would have, and is refused for another run`, async () => {
    const epochs = []
    const options = { out: at(name), split: classes, onEpoch: ({ epoch }) => epochs.push(epoch) }
    const other = await trainToFile(data, { method, ...recipe, settings: { ...settings, seed: 1 } }, options)
    assert.equal([other.left._tag, existsSync(at(`${name}.checkpoint`))], ['BadOptions', true])
    unwrap(await trainToFile(data, { method, ...recipe, settings }, options))
    assert.equal(epochs, [0, 2])
    const [found, expected] = [lastOf(`${name}.log.jsonl`), lastOf(`${name}.whole.jsonl`)]
    for (const label of ['loss', 'accuracy', 'auroc']) assertClose(found[label], expected[label], 1e-4, { label })
  })
}

test('its study has no job left to run, and is reported without its paths', async () => {
  const options = { split: at('split.csv'), out: at('study'), methods: ['paper'], experiments: [], episodes: 3 }
  const plan = unwrap(await planStudy(at('features.csv'), { ...options, settings: { ...settings, epochs: 1 } }))
  assert.equal([plan.jobs.length, plan.due], [2, []])
  const evaluation = plan.jobs[1].path
  assert.match(readFileSync(evaluation, 'utf8'), '/home/user/private')
  for (const input of [at('study'), evaluation]) {
    assert.match(unwrap(await writeReport([input], { out: at('report.html') })), '§ | 66.71 ± 7.22 | 68.16 ± 2.91 |')
    assert.not.match(readFileSync(at('report.html'), 'utf8'), 'private')
  }
})

test.run()
