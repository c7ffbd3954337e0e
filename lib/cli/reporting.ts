import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import * as E from 'fp-ts/lib/Either.js'
import { fail, unwrap } from '../core/failure.js'
import { causeOf } from '../core/messages.js'
import { writeAtomically } from '../node/files.js'
import { loadStudy, loadThumbnails, STUDY_FILE } from '../node/study.js'
import { markdownOf } from '../report/tables.js'
import { checkOutputs } from './outputs.js'
import { warn } from './terminal.js'

export interface ReportOptions {
  readonly out?: string
  readonly markdown?: string
  readonly svg?: string
  readonly pictures?: string
}

export const makeFolder = (path: string): Promise<unknown> =>
  mkdir(path, { recursive: true }).catch((error: unknown) =>
    fail('Unwritable', `cannot make the folder ${path} (${causeOf(error)})`),
  )

/** Writes the outputs that `options` name, and returns the tables as Markdown. */
export const writeReport = async (paths: readonly string[], options: ReportOptions): Promise<string> => {
  const { out, markdown, svg } = options
  await checkOutputs([out, markdown], [...paths, ...paths.map((path) => join(path, STUDY_FILE))])
  const { study, missing, pictures: recorded } = unwrap(await loadStudy(paths))
  if (missing.length > 0)
    warn(`${missing.length} evaluations have not been run, such as ${missing[0]}: their cells are blank`)
  const tables = markdownOf(study)
  if ((out ?? svg) !== undefined) {
    // The plotting library is slow to load, and tables do not need it.
    const { figuresOf, pageOf } = await import('../report/page.js')
    const figures = figuresOf(study)
    if (out !== undefined) {
      const folder = options.pictures ?? recorded
      const found = folder === undefined ? E.right(undefined) : await loadThumbnails(study, folder)
      const lost = options.pictures === undefined && E.isLeft(found)
      if (lost) warn(`the report has no pictures (${found.left.message}): name their folder with --pictures`)
      unwrap(await writeAtomically(out, pageOf(study, figures, lost ? undefined : unwrap(found))))
    }
    if (svg !== undefined) {
      await makeFolder(svg)
      for (const figure of figures) unwrap(await writeAtomically(join(svg, `${figure.name}.svg`), figure.svg))
    }
  }
  if (markdown !== undefined) unwrap(await writeAtomically(markdown, tables))
  return tables
}
