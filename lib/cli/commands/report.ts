import { join } from 'node:path'
import type { Command } from 'commander'
import { STUDY_FILE } from '../../lab/report/results-file.js'
import { writeReport, type ReportOptions } from '../../lab/report/write.js'
import { listOf } from '../arguments.js'
import { checkOutputs } from '../outputs.js'
import { warn } from '../terminal.js'

const run = async (paths: readonly string[], options: ReportOptions): Promise<void> => {
  await checkOutputs(
    [options.out, options.markdown, options.latex],
    [...paths, ...paths.map((path) => join(path, STUDY_FILE))],
  )
  const tables = await writeReport(paths, { ...options, onWarning: ({ message }) => warn(message) })
  const written = [options.out, options.markdown, options.latex, options.svg].filter((path) => path !== undefined)
  console.log(written.length > 0 ? `wrote ${written.join(', ')}` : tables.trimEnd())
}

export const register = (program: Command): void => {
  program
    .command('report')
    .description('draw results as one HTML file; with no output named, print the tables as Markdown')
    .argument('<results...>', 'folders of `met reproduce`, files of `met evaluate --out`, and .jsonl training logs')
    .option('--out <file>', 'the HTML file to write')
    .option('--markdown <file>', 'write the tables as Markdown')
    .option('--latex <file>', 'write the tables as LaTeX, for booktabs')
    .option('--svg <folder>', 'write each figure as an SVG file')
    .option('--pictures <folder>', 'the evaluated pictures, if they have moved or their features were evaluated')
    .option('--names <names>', 'what to call each data set, in order, with commas', listOf(String))
    .option('--against <method>', 'the row that differences are taken from')
    .option('--highlight <methods>', 'up to six rows that the figures show, with commas', listOf(String))
    .option('--confusion <method>', 'the row of the confusion matrix (default: MET)')
    .action(run)
}
