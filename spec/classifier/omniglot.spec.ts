import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { meanFigures, poolsOf } from '../../bench/enrolment.js'
import { unwrap } from '../../lib/entries/index.js'
import { loadModel } from '../../lib/entries/node.js'
import { realPath, unpacked, withRealData } from '../support/real-data.js'

withRealData(test)(
  '8 characters of an unseen alphabet, 5 pictures each, keep 92–98%, and reject strangers despite a wrong example',
  async () => {
    const model = unwrap(await loadModel('characters'))
    const options = { part: 'test', model, sameGroup: true }
    const alphabets = await poolsOf(unpacked('omniglot'), realPath('data/omniglot-split.csv'), options)
    const rates = await meanFigures(alphabets, { ways: 8, shots: 5, draws: 45 }, 'clean', { model })
    const { kept, right, rejected } = rates
    assert.is(alphabets.length, 15)
    assert.ok(kept >= 92 && kept <= 98 && right >= 88 && rejected >= 60, JSON.stringify(rates))
    const spoilt = await meanFigures(alphabets, { ways: 8, shots: 5, draws: 45 }, 'wrong', { model })
    assert.ok(spoilt.rejected >= rejected - 10, `${spoilt.rejected} against ${rejected}`)
  },
)

test.run()
