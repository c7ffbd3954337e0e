import { dirname, resolve } from 'node:path'
import type { Command } from 'commander'
import { fail } from '../core/failure.js'
import { checkWritable } from '../node/files.js'
import { identityOf, isPictureName } from '../node/data/folders.js'

type Paths = readonly (string | undefined)[]

const withFoldersAbove = (path: string): string[] =>
  dirname(path) === path ? [path] : [path, ...withFoldersAbove(dirname(path))]

const given = (paths: Paths): string[] => paths.filter((path) => path !== undefined)

/** Refuses, before any work, an output that cannot be written or that would replace an input or another output. */
export const checkOutputs = async (outputs: Paths, inputs: Paths): Promise<void> => {
  const read = new Set(given(inputs).map(identityOf))
  const written = new Set<string>()
  for (const path of given(outputs)) {
    await checkWritable(path)
    const refuse = (reason: string): never => fail('Unwritable', `cannot write ${path}: ${reason}`, { path })
    // A folder's pictures are inputs too.
    const places = isPictureName(path) ? withFoldersAbove(resolve(path)) : [path]
    if (places.some((place) => read.has(identityOf(place)))) refuse('it is one of the inputs')
    if (written.has(identityOf(path))) refuse('it is named for two outputs')
    written.add(identityOf(path))
  }
}

export const withCacheOption = (command: Command): Command =>
  command.option('--no-cache', "neither read nor keep pictures' features in the cache")
