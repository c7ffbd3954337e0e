// The classifier's promises, from real pictures.
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { meanFigures, poolsOf } from '../../bench/enrolment.js'
import { meanOf } from '../../lib/core/collections.js'
import { enrol, featuresFor, toRows, unwrap } from '../../lib/entries/index.js'
import { loadModel, readPicture } from '../../lib/entries/node.js'
import { shareLabelled } from '../support/classifiers.js'
import { withHub } from '../support/hub.js'
import { realPath, unpacked } from '../support/real-data.js'
import { longTest } from './support.js'

for (const name of ['characters', 'drawings']) {
  longTest(`in unseen alphabets, one wrong example costs at most 10 points of rejection [${name}]`, async () => {
    const model = unwrap(await loadModel(name))
    const options = { part: 'test', model, sameGroup: true }
    const alphabets = await poolsOf(unpacked('omniglot'), realPath('data/omniglot-split.csv'), options)
    const figuresOf = (kind) => meanFigures(alphabets, { ways: 8, shots: 5, draws: 45 }, kind, { model })
    const [clean, wrong] = [await figuresOf('clean'), await figuresOf('wrong')]
    const { kept, right, rejected } = clean
    assert.is(alphabets.length, 15)
    assert.ok(right >= 88 && rejected >= 60 && wrong.rejected >= rejected - 10, JSON.stringify({ clean, wrong }))
    if (name === 'characters') assert.ok(kept >= 92 && kept <= 98, `${kept}% kept`)
  })
}

withHub(longTest)(
  'one photograph of one everyday thing keeps most of its others, and rejects other things',
  async () => {
    const [model, root] = [unwrap(await loadModel('dinov2-small')), unpacked('caltech101')]
    const [empty, things] = [unwrap(await enrol({}, { model })), []]
    for (const name of readdirSync(root)
      .sort()
      .filter((_, at) => at % 12 === 0)) {
      const paths = readdirSync(join(root, name)).sort().slice(0, 4)
      const pictures = await Promise.all(paths.map((path) => readPicture(join(root, name, path))))
      things.push(toRows(unwrap(await featuresFor(empty, pictures.map(unwrap)))))
    }
    const [kept, admitted] = [[], []]
    for (const [n, rows] of things.entries()) {
      for (const [at, row] of rows.entries()) {
        const classifier = unwrap(await enrol({ thing: [row] }, { model }))
        kept.push(await shareLabelled(classifier, rows.toSpliced(at, 1)))
        admitted.push(await shareLabelled(classifier, things.toSpliced(n, 1).flat()))
      }
    }
    assert.ok(meanOf(kept) >= 0.7 && meanOf(admitted) <= 0.1, `${meanOf(kept)} kept, ${meanOf(admitted)} admitted`)
  },
)

test.run()
