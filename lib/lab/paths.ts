// Evaluations, studies and reports are shared, so none of them holds an absolute path.
import { homedir } from 'node:os'
import { basename, dirname, isAbsolute, relative, resolve, sep } from 'node:path'

const holds = (folder: string, path: string): boolean => path.startsWith(folder.endsWith(sep) ? folder : folder + sep)

const sharedFolder = (folder: string, path: string): string =>
  holds(folder, path) || dirname(folder) === folder ? folder : sharedFolder(dirname(folder), path)

/** The way from a folder to a path. One that leads above the home folder would spell out the path, so it is the name alone. */
export const wayTo = (path: string, from: string): string => {
  const shared = sharedFolder(resolve(from), resolve(path) + sep)
  const way = relative(from, path) || '.'
  return holds(shared, homedir()) || isAbsolute(way) ? basename(resolve(path)) : way.replaceAll(sep, '/')
}

/** A path as the user gave it, unless that is absolute. */
export const sharable = (path: string, from: string): string => (isAbsolute(path) ? wayTo(path, from) : path)

/** Items' names, with absolute ones taken from the folder that holds them all. */
export const sharableNames = (names: readonly string[]): string[] => {
  const absolute = names.filter(isAbsolute)
  const folder = absolute.reduce(sharedFolder, dirname(absolute.at(0) ?? ''))
  return names.map((name) => (isAbsolute(name) ? relative(folder, name) : name))
}
