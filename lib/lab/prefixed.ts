import type { Named } from '../core/collections.js'

export const prefixed = <A>(prefix: string, values: Named<A>): Named<A> =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [prefix + name, value]))

/** The values that `prefixed` put under a prefix. */
export const under = <A>(prefix: string, values: Named<A>): Named<A> => {
  const found = Object.entries(values).filter(([name]) => name.startsWith(prefix))
  return Object.fromEntries(found.map(([name, value]) => [name.slice(prefix.length), value]))
}
