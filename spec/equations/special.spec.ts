import { readFileSync } from 'node:fs'
import { test } from 'uvu'
import { digamma, logGamma, trigamma } from '../../lib/core/special.js'
import { assertClose } from '../support/close.js'

const mpmath = JSON.parse(readFileSync(new URL('../vectors/special.json', import.meta.url), 'utf8'))

for (const [name, f] of Object.entries({ logGamma, digamma, trigamma })) {
  test(`${name} is within 1e-14 of each of mpmath's values, even beside its roots`, () =>
    mpmath.x.forEach((x, at) => assertClose(f(x), mpmath[name][at], 1e-14, { label: `${name}(${x})` })))
}

test.run()
