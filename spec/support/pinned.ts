import { join } from 'node:path'
import { clusters } from './clusters.js'
import { scratch } from './command.js'

/** What a seeded training of one preset gives, in float64, through the entries of any release. */
export const seededRun = async ({ core, node, methods, reference }, preset) => {
  const data = clusters({ classes: 12, items: 12, width: 6 })
  const settings = { epochs: 2, episodes: 4, validationEpisodes: 4, queries: 3, shots: 2, seed: 3 }
  const method = core.unwrap(methods.methodNamed('met'))
  const options = { out: join(scratch(), 'model.safetensors'), backend: 'reference' }
  const model = core.unwrap(await node.trainToFile(data, { method, preset, settings }, options))
  const rows = core.toRows(data.features)
  const examples = Object.fromEntries([0, 1, 2].map((n) => [`class ${n}`, rows.slice(12 * n, 12 * n + 3)]))
  const classifier = core.unwrap(await core.enrol(examples, { model, backend: reference }))
  const queries = [5, 17, 29, 41, 53].map((row) => rows[row])
  // The factor of Eq. (14) is fixed, so that the scores do not depend on how a classifier is fitted.
  const decisions = core.unwrap(await core.classifyMany({ ...classifier, ratio: 2 }, queries))
  return {
    weights: Object.fromEntries(Object.entries(model.weights).map(([name, { data }]) => [name, [...data]])),
    settings: model.settings,
    validationScores: model.validation.map(({ scores }) => scores.filter((_, at) => at % 10 === 0)),
    scores: decisions.map(({ score }) => score),
    evidence: decisions.map(({ evidence }) => evidence),
  }
}
