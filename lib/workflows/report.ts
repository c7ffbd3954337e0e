import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import * as E from 'fp-ts/lib/Either.js'
import { attemptAsync, fail, unwrap, type Outcome } from '../core/failure.js'
import { causeOf } from '../core/messages.js'
import type { JobWatch } from '../core/progress.js'
import { writeAtomically } from '../node/files.js'
import { loadStudy, loadThumbnails } from '../node/study.js'
import { markdownOf } from '../report/tables.js'

export interface ReportOptions extends Pick<JobWatch, 'onWarning'> {
  /** Files to write: the HTML page, the tables as Markdown, and a folder of figures. */
  readonly out?: string
  readonly markdown?: string
  readonly svg?: string
  /** The evaluated pictures, if they have moved or their features were evaluated. */
  readonly pictures?: string
}

export const makeFolder = (path: string): Promise<unknown> =>
  mkdir(path, { recursive: true }).catch((error: unknown) =>
    fail('Unwritable', `cannot make the folder ${path} (${causeOf(error)})`),
  )

/** Draws a study's folder, or files of evaluations and training logs. Gives the tables as Markdown. */
export const writeReport = (paths: readonly string[], options: ReportOptions = {}): Promise<Outcome<string>> =>
  attemptAsync(async () => {
    const { out, markdown, svg, onWarning } = options
    const { study, missing, pictures: recorded } = unwrap(await loadStudy(paths))
    if (missing.length > 0)
      onWarning?.(`${missing.length} evaluations have not been run, such as ${missing[0]}: their cells are blank`)
    const tables = markdownOf(study)
    if ((out ?? svg) !== undefined) {
      // The plotting library is slow to load, and tables do not need it.
      const { figuresOf, pageOf } = await import('../report/page.js')
      const figures = figuresOf(study)
      if (out !== undefined) {
        const folder = options.pictures ?? recorded
        const found = folder === undefined ? E.right(undefined) : await loadThumbnails(study, folder)
        const lost = options.pictures === undefined && E.isLeft(found)
        if (lost) onWarning?.(`the report has no pictures (${found.left.message}): name their folder`)
        unwrap(await writeAtomically(out, pageOf(study, figures, lost ? undefined : unwrap(found))))
      }
      if (svg !== undefined) {
        await makeFolder(svg)
        for (const figure of figures) unwrap(await writeAtomically(join(svg, `${figure.name}.svg`), figure.svg))
      }
    }
    if (markdown !== undefined) unwrap(await writeAtomically(markdown, tables))
    return tables
  })
