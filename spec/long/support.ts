import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { met } from '../support/command.js'
import { realPath, withRealData } from '../support/real-data.js'

/** Declares a test that evaluates or trains on a whole data set, or reports that it was skipped. */
export const longTest = withRealData(test)

export const splitOf = (name) => ['--split', realPath(`data/${name}-split.csv`)]
export const featuresOf = (name) => [realPath(`data/${name}-features.npz`), ...splitOf(name)]

export const evaluate = (...flags) => {
  const { status, stdout, stderr } = met('evaluate', ...flags, '--json')
  assert.is(status, 0, stderr)
  return JSON.parse(stdout).results
}
