import { filterNamed } from '../../core/collections.js'
import { fail } from '../../core/failure.js'
import { quoted } from '../../core/messages.js'
import type { Method } from '../../core/method.js'
import { NO_MODEL, type Model, type Settings } from '../../core/model.js'
import type { Watch } from '../../core/progress.js'
import { faultOf, parseSettings, withSettings, type Schema } from '../../core/settings.js'
import { nameOf, type Described, type Source } from './record.js'
import { searchOf } from './search.js'
import { isTrainedByMet, metMethods } from '../../met/met.js'
import { hasTransform, presetOf } from '../../met/transform-weights.js'
import type { Imported } from './exchange.js'
import { checkGiven, methodNamed, methods } from '../baselines/methods.js'

/** A method to measure, by name or as a value. It uses the evaluation's model unless it has its own. */
export interface Entrant {
  readonly method: string | Method
  readonly label?: string
  readonly model?: Model
  /** Where the model came from, for the record. */
  readonly source?: Source
}

export interface Lineup extends Pick<Entrant, 'model' | 'source'>, Watch {
  /** By default the model's own method, then the paper's main comparison as far as the model can serve it. */
  readonly methods?: readonly (string | Entrant | Imported)[]
  /** These replace the models' own. */
  readonly settings?: Settings
  /** One result for each value of a setting. */
  readonly sweep?: { readonly name: string; readonly values: readonly number[] }
}

export interface Entry {
  readonly method: Method
  readonly model: Model
  readonly described: Described
}

export const isImported = (entrant: string | Entrant | Entry | Imported): entrant is Imported =>
  typeof entrant !== 'string' && 'scores' in entrant

const defaultMethods = ({ method, weights }: Model, { onWarning }: Watch): string[] => {
  const own = methods.filter(({ name }) => name === method).map(({ name }) => name)
  const message = `the model's own method, ${quoted(method ?? '')}, is not built in, so it is measured only if its module is given`
  if (method !== undefined && own.length === 0) onWarning?.({ _tag: 'LeftOut', message })
  return [...new Set([...own, ...(hasTransform(weights) ? ['met', 'snatcher'] : []), 'protonet'])]
}

/** A saved model's wrong values are passed over, as they were when it was made. */
const withoutFaults = (model: Model, schema: Schema, { onWarning }: Watch): Model => {
  const settings = filterNamed(model.settings, (name) => {
    const fault = Object.hasOwn(schema, name) && faultOf(schema, name, model.settings[name])
    if (fault) onWarning?.({ _tag: 'IdleSetting', message: `the model's ${name} is ignored, as ${fault}` })
    return !fault
  })
  return { ...model, settings }
}

const readAtTest = (method: Method, model: Model): Schema => {
  const schema = method.settings?.(presetOf(model)) ?? {}
  return filterNamed(schema, (name) => !schema[name].trainingOnly)
}

/** A method may borrow another's model for its backbone or its mean, and then that model's search is not its own. */
const isOwnModel = (method: Method, model: Model): boolean =>
  method.name === model.method || (metMethods.includes(method) && isTrainedByMet(model))

const entryOf = (entrant: Entrant, method: Method, model: Model, sweep: Described['sweep']): Entry => {
  const { name, transductive, overrides } = method
  const used = parseSettings(readAtTest(method, model), { ...model.settings, ...overrides }) as Settings
  const described = {
    ...{ method: name, label: entrant.label ?? name, sweep, transductive, adaptation: method.adaptation?.(model) },
    ...{ model: entrant.source, preset: presetOf(model), settings: { ...model.settings, ...used } },
    search: isOwnModel(method, model) ? searchOf(model) : undefined,
  }
  return { method, model, described }
}

/** Each method with each value of the sweep, and the model and settings that it will run with. */
export const entriesOf = (lineup: Lineup): (Entry | Imported)[] => {
  const { model: shared = NO_MODEL, settings, sweep } = lineup
  const points = sweep ? [...new Set(sweep.values)].map((value) => ({ name: sweep.name, value })) : [undefined]
  const settingsAt = (at: Described['sweep']): Settings => ({ ...settings, ...(at && { [at.name]: at.value }) })
  const entries = (lineup.methods ?? defaultMethods(shared, lineup)).flatMap((given): (Entry | Imported)[] => {
    if (isImported(given)) return [given]
    const entrant: Entrant = typeof given === 'string' ? { method: given } : given
    const method = typeof entrant.method === 'string' ? methodNamed(entrant.method) : entrant.method
    const { model = shared, source } = entrant.model ? entrant : lineup
    const sound = withoutFaults(model, method.settings?.(presetOf(model)) ?? {}, lineup)
    return points.map((point) => entryOf({ ...entrant, source }, method, withSettings(sound, settingsAt(point)), point))
  })
  if (entries.length === 0 || points.length === 0) fail('BadOptions', 'there is no method or value to measure')
  const names = entries.map((entry) => nameOf(isImported(entry) ? entry : entry.described))
  const twice = names.find((name, at) => names.indexOf(name) < at)
  if (twice !== undefined)
    fail('BadOptions', `${twice} is asked for twice: give each a label of its own`, { field: 'methods' })

  const own = entries.flatMap((entry) => (isImported(entry) ? [] : [entry]))
  const [given, used] = [settingsAt(points[0]), own.map(({ method }) => method)]
  checkGiven(given, used, Object.assign({}, ...own.map(({ method, model }) => readAtTest(method, model))), {}, lineup)
  const idle = own.find(({ described }) => 'epsilon' in given && described.settings.setWeight === 0)?.described
  const message = `epsilon changes nothing in ${idle?.label}'s score while setWeight is 0: set that too, or measure met-algorithm`
  if (idle) lineup.onWarning?.({ _tag: 'IdleSetting', message })
  return entries
}
