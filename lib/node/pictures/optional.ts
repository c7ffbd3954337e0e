import { createRequire } from 'node:module'
import { fail } from '../../core/failure.js'
import { causeOf } from '../../core/messages.js'

/** A module of an optional package. `require` loads one in half the time of `import`. */
export const optionalModule = <A>(specifier: string, purpose: string): A => {
  try {
    return createRequire(import.meta.url)(specifier) as A
  } catch (error) {
    const [name] = specifier.split('/')
    const absent = (error as NodeJS.ErrnoException).code === 'MODULE_NOT_FOUND'
    const state = absent ? 'is not installed' : `does not load (${causeOf(error)})`
    const remedy = `run \`npm install ${name}\`, or give features`
    return fail('MissingPackage', `${purpose} needs the optional package ${name}, which ${state}: ${remedy}`)
  }
}
