import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { fail, failureOf } from '../../core/failure.js'
import { causeOf } from '../../core/messages.js'
import type { Watch } from '../../core/progress.js'
import { writeAtomically } from '../../node/files.js'
import type { Study } from './findings.js'
import { focused, type FocusOptions } from './focus.js'
import { hardestOf, withPictures, type Hardest } from './hardest.js'
import { loadStudies, type ReportInput } from './inputs.js'
import { latexOf } from './latex.js'
import { markdownOf } from './markdown.js'

export interface ReportOptions extends FocusOptions, Pick<Watch, 'onWarning'> {
  /** Files to write: the HTML page, the tables as Markdown and as LaTeX, and a folder of figures. */
  readonly out?: string
  readonly markdown?: string
  readonly latex?: string
  readonly svg?: string
  /** The evaluated pictures, if they are not found or their features were evaluated. Only for one data set. */
  readonly pictures?: string
  /** What to call each data set, in the order of the inputs. By default, its folder or file. */
  readonly names?: readonly string[]
}

export const makeFolder = (path: string): Promise<unknown> =>
  mkdir(path, { recursive: true }).catch((error: unknown) =>
    fail('Unwritable', `cannot make the folder ${path} (${causeOf(error)})`),
  )

/** Pictures that the caller named must be there. Those that an evaluation only recorded may have moved. */
const picturedHardest = async (study: Study, { pictures, onWarning }: ReportOptions): Promise<Hardest> => {
  const hardest = hardestOf(study)
  if (pictures !== undefined) return withPictures(hardest, pictures)
  if (study.pictures === undefined) return hardest
  return withPictures(hardest, study.pictures).catch((error: unknown) => {
    const message = `the report has no pictures (${failureOf(error).message}): name their folder`
    onWarning?.({ _tag: 'IncompleteReport', message })
    return hardest
  })
}

export const writeReport = async (inputs: readonly ReportInput[], options: ReportOptions = {}): Promise<string> => {
  const { out, markdown, latex, svg } = options
  const studies = focused(await loadStudies(inputs, options), options)
  if (options.pictures !== undefined && studies.length > 1)
    fail('BadOptions', `one folder of pictures is named, but the results are of ${studies.length} data sets`)
  if ((out ?? svg) !== undefined) {
    // The plotting library is slow to load, and tables do not need it.
    const [{ figuresOf, pageOf }, { svgOf }] = [await import('./page.js'), await import('./drawing.js')]
    const figures = figuresOf(studies)
    if (out !== undefined) {
      const hardest = await Promise.all(studies.map((study) => picturedHardest(study, options)))
      await writeAtomically(out, pageOf(studies, figures, hardest))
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
