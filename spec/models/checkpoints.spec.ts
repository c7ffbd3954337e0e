import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { mapNamed } from '../../lib/core/collections.js'
import { decodePth } from '../../lib/models/pth.js'
import { fixture } from '../support/files.js'

test("a checkpoint's scheduler, sets, types and 64-bit seeds are passed over", () => {
  const { tensors } = decodePth(fixture('resumable.pth'))
  const matrix = [1, -2, 0.5, 96, 0, -0.25]
  assert.equal(
    mapNamed(tensors, ({ data }) => [...data]),
    { matrix, noted: matrix },
  )
})

test.run()
