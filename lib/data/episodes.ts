import type { Catalogue } from '../core/dataset.js'
import { UNKNOWN, type Episode } from '../core/episode.js'
import { fail } from '../core/failure.js'
import { sample, split, type Key } from '../core/random.js'
import { itemsByClass } from './catalogue.js'
import type { ClassPool } from './pool.js'

/** An episode has `ways` known classes with `shots` examples each, and `queries` queries of every class. */
export interface Protocol {
  readonly ways: number
  readonly shots: number
  readonly queries: number
  readonly unknownWays: number
}

const LEAST: Protocol = { ways: 1, shots: 1, queries: 1, unknownWays: 0 }

const checkProtocol = (protocol: Protocol): void => {
  for (const [field, least] of Object.entries(LEAST) as [keyof Protocol, number][]) {
    if (!(Number.isInteger(protocol[field]) && protocol[field] >= least))
      fail('BadOptions', `${field} must be a whole number from ${least}, not ${protocol[field]}`, { field })
  }
}

const checkClasses = ({ closed, open, either }: ClassPool, { ways, unknownWays }: Protocol): void => {
  const shortage = [
    { needed: ways + unknownWays, found: closed.length + open.length + either.length, kind: 'classes' },
    { needed: ways, found: closed.length + either.length, kind: 'classes that may be known (closed)' },
    { needed: unknownWays, found: open.length + either.length, kind: 'classes that may be unknown (open)' },
  ].find(({ needed, found }) => found < needed)
  if (shortage === undefined) return
  const { needed, found, kind } = shortage
  const message = `episodes of ${ways} known and ${unknownWays} unknown classes need ${needed} ${kind}, but found ${found}`
  fail('TooLittleData', message, { needed, found })
}

const checkItems = (
  classes: readonly string[],
  items: readonly (readonly number[])[],
  { closed, open, either }: ClassPool,
  { shots, queries, unknownWays }: Protocol,
): void => {
  const short = [
    ...[...closed, ...either].map((label) => ({ label, shots })),
    ...(unknownWays > 0 ? open : []).map((label) => ({ label, shots: 0 })),
  ].filter((need) => items[need.label].length < need.shots + queries)
  if (short.length === 0) return
  const [first] = short
  const [name, found, needed] = [classes[first.label], items[first.label].length, first.shots + queries]
  const use = `${first.shots > 0 ? `${shots}-shot episodes with ` : ''}${queries} queries need ${needed}`
  const others = short.length > 1 ? ` (${short.length} classes are too small)` : ''
  const message = `the class ${JSON.stringify(name)} has ${found} item${found === 1 ? '' : 's'}, but ${use}${others}`
  fail('TooLittleData', message, { name, found, needed })
}

const classSampler = (
  { closed, open, either }: ClassPool,
  { ways, unknownWays }: Protocol,
): ((key: Key) => readonly [number[], number[]]) => {
  const mayBeKnown = [...closed, ...either]
  const mayBeUnknown = [...open, ...either]
  // The known classes may take only so many of `either` that enough are left to play unknown.
  const spare = mayBeUnknown.length - unknownWays
  const scarce = spare < Math.min(ways, either.length)
  return (key) => {
    const candidates = scarce ? [...closed, ...sample(split(key, 'spare'), either, spare)] : mayBeKnown
    const known = sample(split(key, 'known'), candidates, ways)
    const others = sample(split(key, 'unknown'), mayBeUnknown, Math.min(ways + unknownWays, mayBeUnknown.length))
    return [known, others.filter((label) => !known.includes(label)).slice(0, unknownWays)]
  }
}

/**
 * Checks once that the pool can serve the protocol, and returns the episode for each key.
 * Items are grouped by class, known queries first. A key gives the same classes and queries at any number of shots.
 */
export const episodeSampler = (
  catalogue: Pick<Catalogue, 'classes' | 'labels'>,
  pool: ClassPool,
  protocol: Protocol,
): ((key: Key) => Episode) => {
  const { ways, shots, queries } = protocol
  const items = itemsByClass(catalogue)
  const drawClasses = classSampler(pool, protocol)
  const episodeAt = (key: Key): Episode => {
    const [knownClasses, unknownClasses] = drawClasses(key)
    const known = knownClasses.map((label) => sample(split(key, label), items[label], queries + shots))
    const unknown = unknownClasses.flatMap((label) => sample(split(key, label), items[label], queries))
    const eachLabel = (times: number): number[] => known.flatMap((_, label) => new Array<number>(times).fill(label))
    return {
      ways,
      support: known.flatMap((drawn) => drawn.slice(queries)),
      supportLabels: eachLabel(shots),
      queries: [...known.flatMap((drawn) => drawn.slice(0, queries)), ...unknown],
      queryLabels: [...eachLabel(queries), ...unknown.map(() => UNKNOWN)],
      knownClasses,
      unknownClasses,
    }
  }
  checkProtocol(protocol)
  checkClasses(pool, protocol)
  checkItems(catalogue.classes, items, pool, protocol)
  return episodeAt
}
