import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { fuzz, READERS } from '../support/fuzz.js'

for (const name of Object.keys(READERS)) {
  test(`the ${name} reader answers damaged files with a result, never an exception`, () => {
    const { accepted, refused } = fuzz(name, 600, 0)
    assert.ok(accepted > 0 && refused > 0 && accepted + refused === 600)
  })
}

test.run()
