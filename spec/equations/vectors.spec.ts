import { readFileSync } from 'node:fs'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { fieldsOf } from '../../lib/verify/steps.js'
import { trace } from '../../lib/verify/trace.js'
import { vector, VECTOR_NAMES } from '../support/cases.js'
import { onEachBackend, onReference } from '../support/formulas.js'

const matches = ({ backend, close }, { expected, ...inputs }) => {
  const [found, wanted] = [fieldsOf(trace(backend, inputs)), fieldsOf(expected)]
  assert.equal(Object.keys(found).sort(), Object.keys(wanted).sort())
  assert.equal(found.nearest, wanted.nearest)
  for (const label of Object.keys(wanted)) close(found[label], wanted[label], { label })
}

for (const name of VECTOR_NAMES) {
  onEachBackend(`every field of ${name} matches PyTorch's, gradients included`, (kit) => matches(kit, vector(name)))
}

// At these scales another float64 implementation is no judge. `expected` comes from the formulas as printed, in
// mpmath at 300 digits, with gradients by finite differences of step 1e-140.
for (const preset of ['paper', 'authors']) {
  for (const scale of ['1e-6', '1e-3', '30', '1e3', '1e5']) {
    const file = new URL(`../fixtures/scales/${preset}-${scale}.json`, import.meta.url)
    test(`every field of ${preset} at scale ${scale} matches mpmath's, gradients included`, () =>
      matches(onReference, JSON.parse(readFileSync(file, 'utf8'))))
  }
}

test.run()
