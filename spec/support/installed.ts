// The package as a user installs it, outside the checkout. That needs the npm registry.
import { join } from 'node:path'
import { scratch } from './command.js'
import { NAME, npm, ROOT, writeFiles } from './consumer.js'
import { onlyIf } from './skip.js'

/** Declares a test of one way to install, `tarball` or `git`, or reports that MET_INSTALL does not list it. */
export const withInstall = (route, test) =>
  onlyIf(process.env.MET_INSTALL?.split(',').includes(route), test, `set MET_INSTALL=${route} to run it`)

let packed

/** The tarball of the present build. */
export const tarball = () => {
  if (packed === undefined) {
    const folder = scratch()
    packed = join(folder, npm(ROOT, 'pack', '--ignore-scripts', '--silent', '--pack-destination', folder).trim())
  }
  return packed
}

/** A new project that has installed `source`. */
export const installedProject = (source, ...flags) => {
  const project = scratch()
  writeFiles(project, { 'package.json': '{}' })
  npm(project, 'install', '--no-audit', '--no-fund', '--prefer-offline', ...flags, source)
  return project
}

export const commandOf = (project) => join(project, 'node_modules', NAME, 'bin/met.js')
