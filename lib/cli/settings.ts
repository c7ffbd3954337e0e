import { InvalidArgumentError, type Command } from 'commander'
import type { Settings } from '../core/model.js'
import { METHOD_SETTINGS } from '../met/settings.js'
import { isTrainingSetting } from '../training/settings.js'
import { warn } from './terminal.js'

/** A setting's value as typed: a number or a truth value if it reads as one, else text. */
export const settingValue = (text: string): Settings[string] => {
  if (text === 'true' || text === 'false') return text === 'true'
  return text.trim() !== '' && Number.isFinite(Number(text)) ? Number(text) : text
}

/** The two sides of `name=value`. */
export const assignment = (text: string): readonly [name: string, value: string] => {
  const [, name, value] = /^(\w+)=(.+)$/s.exec(text) ?? []
  if (name === undefined) throw new InvalidArgumentError('Expected name=value, such as epsilon=100.')
  return [name, value]
}

/** Adds `--set name=value`, which may be repeated and gives `options.set: Settings`. */
export const withSettingsOption = (command: Command): Command =>
  command.option(
    '--set <name=value>',
    'a setting, such as epsilon=100; may be repeated',
    (text: string, before: Settings): Settings => {
      const [name, value] = assignment(text)
      return { ...before, [name]: settingValue(value) }
    },
    {},
  )

/** A misspelt setting of a training would otherwise change nothing, and say nothing. */
export const warnOfStrangers = (settings: Settings): void => {
  for (const name of Object.keys(settings)) {
    if (isTrainingSetting(name) || Object.hasOwn(METHOD_SETTINGS, name)) continue
    warn(`${name} is not a setting of the trainer or of any method; it is stored in the model as given`)
  }
}
