import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { onlyIf } from './skip.js'

// No spec reads or fills the cache of whoever runs it.
process.env.MET_FEATURE_CACHE = 'off'

const root = process.env.MET_DATA

/** Declares a test that needs the folder in MET_DATA, or reports that it was skipped. */
export const withRealData = (test) => onlyIf(root, test, 'set MET_DATA to run it')

/** A path under MET_DATA, such as `data/cifar100-split.csv`. */
export const realPath = (path) => resolve(root, path)

/** The folder of a data set such as `omniglot` or `groceries`, unpacked on first use. */
export const unpacked = (name) => {
  const cache = join(tmpdir(), 'met-spec-data')
  const folder = join(cache, name)
  if (existsSync(folder)) return folder
  mkdirSync(cache, { recursive: true })
  const staging = mkdtempSync(join(cache, 'unpacking-'))
  execFileSync('tar', ['-xzf', realPath(`data/${name}.tar.gz`), '-C', staging])
  try {
    renameSync(join(staging, name), folder)
  } catch (error) {
    // Another spec may have unpacked it meanwhile.
    if (!existsSync(folder)) throw error
  }
  rmSync(staging, { recursive: true })
  return folder
}
