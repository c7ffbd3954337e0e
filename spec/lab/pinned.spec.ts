// The fixture holds what release a27a801 gave. No change of structure may move a weight or a score.
import { readFileSync } from 'node:fs'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import * as core from '../../lib/entries/index.js'
import * as methods from '../../lib/entries/methods.js'
import * as node from '../../lib/entries/node.js'
import { reference } from '../../lib/entries/reference.js'
import { assertClose } from '../support/close.js'
import { seededRun } from '../support/pinned.js'

const released = JSON.parse(readFileSync(new URL('../fixtures/seeded-a27a801.json', import.meta.url), 'utf8'))

for (const [preset, { weights, settings, ...figures }] of Object.entries(released)) {
  test(`a seeded ${preset} model has the released weights, settings and scores`, async () => {
    const found = await seededRun({ core, node, methods, reference }, preset)
    assert.equal(Object.keys(found.weights).sort(), Object.keys(weights).sort())
    for (const [label, values] of Object.entries(weights)) assertClose(found.weights[label], values, 1e-9, { label })
    for (const [name, value] of Object.entries(settings)) assert.is(found.settings[name], value, name)
    for (const [label, values] of Object.entries(figures)) assertClose(found[label], values, 1e-9, { label })
  })
}

test.run()
