import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { embedAlphabets, enrolmentRates } from '../../bench/enrolment.js'
import { unwrap } from '../../lib/entries/index.js'
import { loadModel } from '../../lib/entries/node.js'
import { realPath, unpacked, withRealData } from '../support/real-data.js'

withRealData(test)(
  '8 characters of an unseen alphabet, 5 pictures each, keep 92–98% and reject strangers',
  async () => {
    const model = unwrap(await loadModel('characters'))
    const alphabets = await embedAlphabets(unpacked('omniglot'), realPath('data/omniglot-split.csv'), 'test', model)
    const rates = await enrolmentRates(alphabets, model, { ways: 8, shots: 5, draws: 5 })
    const { kept, right, rejected } = rates
    assert.is(alphabets.length, 15)
    assert.ok(kept >= 92 && kept <= 98 && right >= 88 && rejected >= 60, JSON.stringify(rates))
  },
)

test.run()
