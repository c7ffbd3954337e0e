import { InvalidArgumentError, type Command } from 'commander'
import type { Settings } from '../core/model.js'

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
