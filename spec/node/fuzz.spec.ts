import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { fuzz, READERS } from '../support/fuzz.js'

for (const name of Object.keys(READERS)) {
  test(`the ${name} reader answers damaged files with a result, never an exception`, async () => {
    const { accepted, refused } = await fuzz(name, 300, 0)
    assert.ok(accepted > 0 && refused > 0)
  })
}

test.run()
