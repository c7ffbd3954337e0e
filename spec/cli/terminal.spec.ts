import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { formatTime } from '../../lib/cli/terminal.js'

test('the time left is rounded before it is split into units', () => {
  const shown = [7, 43, 718, 722, 727, 7190, 'NULL'].map((seconds) => formatTime(seconds, { autopaddingChar: '' }, 5))
  assert.equal(shown, ['7s', '45s', '12m0s', '12m0s', '12m5s', '2h0m', '?'])
})

test.run()
