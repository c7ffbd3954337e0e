import { filterNamed } from '../../core/collections.js'
import { fail } from '../../core/failure.js'
import { quoted } from '../../core/messages.js'
import type { Method } from '../../core/method.js'
import { NO_MODEL, type Model, type Settings } from '../../core/model.js'
import type { Watch } from '../../core/progress.js'
import { checkSetting, faultOf, parseSettings, withSettings, type Schema } from '../../core/settings.js'
import type { Described, Source } from '../evaluation/record.js'
import { searchOf } from '../evaluation/search.js'
import { metMethods } from '../../met/met.js'
import { isTrainedByMet } from '../../met/settings.js'
import { hasTransform, presetOf } from '../../met/transform-weights.js'
import type { Imported } from './exchange.js'
import { builtInSettings, methodNamed, methods } from '../baselines/methods.js'

/** A method to measure, by name or as a value. It uses the evaluation's model unless it has its own. */
export interface Entrant {
  readonly method: string | Method
  readonly label?: string
  readonly model?: Model
  /** Where the model came from, for the record. */
  readonly source?: Source
}

/** One result for each value of a setting. */
export interface Sweep {
  readonly name: string
  readonly values: readonly number[]
}

export interface Lineup extends Pick<Entrant, 'model' | 'source'>, Watch {
  /** By default the model's own method, then the paper's main comparison as far as the model can serve it. */
  readonly methods?: readonly (string | Entrant | Imported)[]
  /** These replace the models' own. */
  readonly settings?: Settings
  readonly sweep?: Sweep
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
  if (method !== undefined && own.length === 0)
    onWarning?.({
      _tag: 'IdleSetting',
      message: `the model's own method, ${quoted(method)}, is not built in, so it is measured only if its module is given`,
    })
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

/** The model's settings, under the method's own defaults and overrides for all that it reads at test time. */
const settingsInUse = (method: Method, model: Model): Settings => {
  const read = Object.entries(method.settings?.(presetOf(model)) ?? {}).filter(([, setting]) => !setting.trainingOnly)
  return {
    ...model.settings,
    ...(parseSettings(Object.fromEntries(read), { ...model.settings, ...method.overrides }) as Settings),
  }
}

/** Refuses a setting that is wrong, and warns of one that will change nothing. The caller's own method may read any. */
const checkGiven = (entries: readonly Entry[], given: Settings, { onWarning }: Watch): void => {
  const known = builtInSettings()
  const own = entries.filter(({ method }) => !methods.includes(method))
  if (own.length > 0) {
    const isRead = (name: string): boolean =>
      name in known || own.some(({ method, model }) => !method.settings || name in method.settings(presetOf(model)))
    for (const name of Object.keys(given))
      if (!isRead(name)) onWarning?.({ _tag: 'IdleSetting', message: `no method here has a setting named ${name}` })
    return
  }
  for (const [name, value] of Object.entries(given)) {
    checkSetting(known, name, value)
    if (known[name].trainingOnly)
      onWarning?.({ _tag: 'IdleSetting', message: `${name} is read only in training, and changes nothing here` })
  }
  const idle = entries.find(({ described }) => 'epsilon' in given && described.settings.setWeight === 0)
  if (idle)
    onWarning?.({
      _tag: 'IdleSetting',
      message: `epsilon changes nothing in ${idle.described.label}'s score while setWeight is 0: set that too, or measure met-algorithm`,
    })
}

/** A method may borrow another's model for its backbone or its mean, and then that model's search is not its own. */
const isOwnModel = (method: Method, model: Model): boolean =>
  method.name === model.method || (metMethods.includes(method) && isTrainedByMet(model))

/** Each method with each value of the sweep, and the model and settings that it will run with. */
export const entriesOf = (lineup: Lineup): (Entry | Imported)[] => {
  const { model: shared = NO_MODEL, settings, sweep } = lineup
  const entrants = (lineup.methods ?? defaultMethods(shared, lineup)).map((given) => {
    if (isImported(given)) return given
    const entrant: Entrant = typeof given === 'string' ? { method: given } : given
    const method = typeof entrant.method === 'string' ? methodNamed(entrant.method) : entrant.method
    const { model = shared, source } = entrant.model ? entrant : lineup
    return {
      method,
      model: withoutFaults(model, method.settings?.(presetOf(model)) ?? {}, lineup),
      source,
      label: entrant.label ?? method.name,
    }
  })
  if (entrants.length === 0 || sweep?.values.length === 0) fail('BadOptions', 'there is no method or value to measure')
  const twice = entrants.find(({ label }, at) => entrants.findIndex((other) => other.label === label) < at)
  if (twice) fail('RepeatedMethod', `${twice.label} is asked for twice: give each a label of its own`)

  const points = sweep ? [...new Set(sweep.values)].map((value) => ({ name: sweep.name, value })) : [undefined]
  const entries = entrants.flatMap((entrant): (Entry | Imported)[] => {
    if (isImported(entrant)) return [entrant]
    const { method, model: stored, source, label } = entrant
    return points.map((point) => {
      const model = withSettings(stored, { ...settings, ...(point && { [point.name]: point.value }) })
      const { name, transductive } = method
      const about = { transductive, adaptation: method.adaptation?.(model), model: source, preset: presetOf(model) }
      return {
        method,
        model,
        described: {
          method: name,
          label,
          sweep: point,
          ...about,
          search: isOwnModel(method, model) ? searchOf(model) : undefined,
          settings: settingsInUse(method, model),
        },
      }
    })
  })
  checkGiven(
    entries.flatMap((entry) => (isImported(entry) ? [] : [entry])),
    { ...settings, ...(sweep && { [sweep.name]: sweep.values[0] }) },
    lineup,
  )
  return entries
}
