import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { headParameters } from '../../lib/core/method.js'
import { toRows } from '../../lib/core/tensor.js'
import { met, metMethods } from '../../lib/met/met.js'
import { TRANSFORM_KEYS } from '../../lib/met/transform-weights.js'
import { measure } from '../../lib/lab/training/gradients.js'
import { toArrays } from '../../lib/verify/case.js'
import { asShipped, vector, VECTOR_NAMES } from '../support/cases.js'
import { onEachBackend } from '../support/formulas.js'

const SCORES = {
  met: 'metScoreAlgorithm',
  'met-algorithm': 'metScoreAlgorithm',
  'met-theorem': 'metScoreTheorem',
  'met-snatcher': 'snatcherScore',
}

for (const name of VECTOR_NAMES) {
  const { expected, ...inputs } = vector(name)
  const { model, features, episode } = asShipped(inputs)

  onEachBackend(`Algorithm 1 as met train runs it has the loss and gradients of ${name}`, ({ backend, close }) => {
    // The vectors have no dropout, which a key would turn on.
    const { terms, gradients } = measure(backend, { ...model.weights, features }, (ops, { features, ...weights }) =>
      met.training.loss(ops, { ...model, weights }, { features }, episode, undefined),
    )
    for (const label of ['closedLoss', 'openLoss', 'loss']) close(terms[label], expected[label], { label })
    const { support, queries, ...ofWeights } = expected.gradients
    close(toRows(gradients.features), [...support, ...queries], { label: 'features' })
    for (const [label, wanted] of Object.entries(ofWeights))
      close(toArrays(gradients[TRANSFORM_KEYS[label]]), wanted, { label })
  })

  onEachBackend(`Algorithm 2 as met evaluate runs it matches ${name}`, ({ backend, close }) => {
    for (const [method, field] of Object.entries(SCORES)) {
      backend.run((ops) => {
        const { bind } = metMethods.find(({ name }) => name === method)
        const { nearest, score } = bind(ops, headParameters(ops, model), { features: ops.constant(features) })(episode)
        assert.equal(nearest, expected.nearest)
        close([...ops.read(score).data], expected[field], { label: field })
      })
    }
  })
}

test.run()
