// A test runner for Stryker that keeps the specs loaded, and gives each mutant only the tests that reach it.
// uvu cannot run chosen tests again in one process, so the specs are bundled with this file's `test` in its place.
import { resolve } from 'node:path'
import { performance } from 'node:perf_hooks'
import { pathToFileURL } from 'node:url'

const [PASSED, FAILED] = [0, 1]
const shared = (globalThis.__stryker__ ??= {})

export const test = (name, body) => shared.tests.push({ id: String(shared.tests.length), name, body })
test.run = () => undefined

let loads = 0
const load = () => {
  shared.tests = []
  return import(`${pathToFileURL(resolve('spec/bundle/specs.js'))}?${loads++}`)
}

const run = async ({ id, name, body }) => {
  const begun = performance.now()
  shared.currentTestId = id
  const failureMessage = await Promise.resolve()
    .then(body)
    .then(() => undefined, String)
  shared.currentTestId = undefined
  const status = failureMessage === undefined ? PASSED : FAILED
  return { id, name, status, failureMessage, timeSpentMs: performance.now() - begun }
}

const dryRun = async () => {
  await load()
  const tests = []
  for (const one of shared.tests) tests.push(await run(one))
  return { status: 'complete', tests, mutantCoverage: shared.mutantCoverage }
}

const mutantRun = async ({ activeMutant, mutantActivation, reloadEnvironment, testFilter, hitLimit }) => {
  const killed = (failureMessage, ...killedBy) => ({ status: 'killed', killedBy, failureMessage, nrOfTests: 1 })
  Object.assign(shared, {
    hitLimit,
    hitCount: 0,
    activeMutant: mutantActivation === 'static' ? activeMutant.id : undefined,
  })
  const fault = reloadEnvironment || loads === 0 ? await load().then(() => undefined, String) : undefined
  if (fault !== undefined) return killed(fault)
  shared.activeMutant = activeMutant.id
  const tests = shared.tests.filter(({ id }) => testFilter?.includes(id) ?? true)
  for (const one of tests) {
    const { status, failureMessage } = await run(one)
    if (status === FAILED) return killed(failureMessage, one.id)
  }
  return { status: 'survived', nrOfTests: tests.length }
}

const factory = () => ({ capabilities: () => ({ reloadEnvironment: true }), dryRun, mutantRun })
export const strykerPlugins = [{ kind: 'TestRunner', name: 'uvu', factory }]
