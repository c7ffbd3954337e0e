import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import * as E from 'fp-ts/lib/Either.js'
import { attemptAsync, fail, unwrap } from '../../core/failure.js'
import { causeOf } from '../../core/messages.js'
import type { Watch } from '../../core/progress.js'
import { writeAtomically } from '../../node/files.js'
import { loadStudies, loadThumbnails, type ReportInput } from './inputs.js'
import { focused, type FocusOptions } from './focus.js'
import { latexOf } from './latex.js'
import { markdownOf } from './markdown.js'
import type { Chapter } from './page.js'
import type { Study } from './findings.js'
import { methods } from '../baselines/methods.js'

export interface ReportOptions extends FocusOptions, Pick<Watch, 'onWarning'> {
  /** Files to write: the HTML page, the tables as Markdown and as LaTeX, and a folder of figures. */
  readonly out?: string
  readonly markdown?: string
  readonly latex?: string
  readonly svg?: string
  /** The evaluated pictures, if they have moved or their features were evaluated. Only for one data set. */
  readonly pictures?: string
  /** What to call each data set, in the order of the inputs. By default, its folder or file. */
  readonly names?: readonly string[]
}

export const makeFolder = (path: string): Promise<unknown> =>
  mkdir(path, { recursive: true }).catch((error: unknown) =>
    fail('Unwritable', `cannot make the folder ${path} (${causeOf(error)})`),
  )

/** Pictures that the caller named must be there. Those that an evaluation only recorded may have moved. */
const thumbnailsOf = async (
  study: Study,
  recorded: string | undefined,
  options: ReportOptions,
): Promise<Chapter['thumbnails']> => {
  const folder = options.pictures ?? recorded
  if (!folder) return undefined
  const found = await attemptAsync(() => loadThumbnails(study, folder))
  if (E.isRight(found) || options.pictures !== undefined) return unwrap(found)
  return void options.onWarning?.({
    _tag: 'IncompleteReport',
    message: `the report has no pictures (${found.left.message}): name their folder`,
  })
}

/** Draws studies' folders, evaluations (as files or records) and training logs. Gives the tables as Markdown. */
export const writeReport = async (inputs: readonly ReportInput[], options: ReportOptions = {}): Promise<string> => {
  const { out, markdown, latex, svg, onWarning } = options
  const { studies: loaded, missing } = await loadStudies(inputs, options.names)
  if (options.pictures !== undefined && loaded.length > 1)
    fail('BadOptions', `one folder of pictures is named, but the results are of ${loaded.length} data sets`)
  const studies = focused(
    loaded.map(({ study }) => study),
    options,
    methods.map(({ name }) => name),
  )
  if (missing.length > 0)
    onWarning?.({
      _tag: 'IncompleteReport',
      message: `${missing.length} evaluations have not been run, such as ${missing[0]}: their cells are blank`,
    })
  if ((out ?? svg) !== undefined) {
    // The plotting library is slow to load, and tables do not need it.
    const [{ figuresOf, pageOf }, { svgOf }] = [await import('./page.js'), await import('./drawing.js')]
    const figures = figuresOf(studies)
    if (out !== undefined) {
      const chapters: Chapter[] = []
      for (const [at, study] of studies.entries())
        chapters.push({
          study,
          figures: figures[at],
          thumbnails: await thumbnailsOf(study, loaded[at].pictures, options),
        })
      await writeAtomically(out, pageOf(chapters))
    }
    if (svg !== undefined) {
      await makeFolder(svg)
      for (const figure of figures.flat().filter(({ panels }) => panels.length > 0))
        await writeAtomically(join(svg, `${figure.name}.svg`), svgOf(figure))
    }
  }
  const tables = markdownOf(studies)
  if (markdown !== undefined) await writeAtomically(markdown, tables)
  if (latex !== undefined) await writeAtomically(latex, latexOf(studies))
  return tables
}
