import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Named } from '../core/collections.js'
import { fail } from '../core/failure.js'
import { causeOf } from '../core/messages.js'
import type { Method } from '../core/method.js'
import { methodNamed } from './baselines/methods.js'

export const isModulePath = (name: string): boolean => /\.[cm]?[jt]s$/.test(name)

const FIELDS = { name: 'string', transductive: 'boolean', check: 'function', bind: 'function' }

/** A built-in method by its name, or the default export of the module at this path. Loading a module runs its code. */
export const methodFrom = async (name: string): Promise<Method> => {
  if (!isModulePath(name)) return methodNamed(name)
  try {
    const { default: found } = (await import(pathToFileURL(resolve(name)).href)) as { default?: Named<unknown> }
    const wrong = Object.entries(FIELDS).find(([field, type]) => typeof found?.[field] !== type)
    if (wrong === undefined) return found as unknown as Method
    return fail('BadOptions', `${name} must export a method as its default, whose ${wrong[0]} is a ${wrong[1]}`)
  } catch (error) {
    return fail('BadOptions', `cannot load the method in ${name} (${causeOf(error)})`)
  }
}
