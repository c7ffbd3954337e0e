import { spawnSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

// No spec reads or fills the cache of whoever runs it.
process.env.MET_FEATURE_CACHE = 'off'

export const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))

/** Runs the built command as a user would. */
export const met = (...args) =>
  spawnSync(process.execPath, [MAIN, ...args.map(String)], { encoding: 'utf8', maxBuffer: 2 ** 28 })

const folders = []
process.on('exit', () => folders.forEach((folder) => rmSync(folder, { recursive: true, force: true })))

/** A new folder that is removed when the spec ends. */
export const scratch = () => folders[folders.push(mkdtempSync(join(tmpdir(), 'met-spec-'))) - 1]
