import type { Command } from 'commander'
import { writeReport, type ReportOptions } from '../reporting.js'

const run = async (paths: readonly string[], options: ReportOptions): Promise<void> => {
  const tables = await writeReport(paths, options)
  const written = [options.out, options.markdown, options.svg].filter((path) => path !== undefined)
  console.log(written.length > 0 ? `wrote ${written.join(', ')}` : tables.trimEnd())
}

export const register = (program: Command): void => {
  program
    .command('report')
    .description('draw results as one HTML file; with no output named, print the tables as Markdown')
    .argument('<results...>', 'a folder of `met reproduce`, or files of `met evaluate --out` and .jsonl training logs')
    .option('--out <file>', 'the HTML file to write')
    .option('--markdown <file>', 'write the tables as Markdown')
    .option('--svg <folder>', 'write each figure as an SVG file')
    .option('--pictures <folder>', 'the evaluated pictures, if they have moved or their features were evaluated')
    .action(run)
}
