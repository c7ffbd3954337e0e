import { spawnSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as assert from 'uvu/assert'
import { scratch } from './command.js'

export const hasLatex = spawnSync('pdflatex', ['--version']).status === 0

/** Sets the tables in a two-column article, and insists that nothing is wider than its column. */
export const assertCompiles = (path) => {
  const folder = scratch()
  const preamble = '\\documentclass[twocolumn]{article}\\usepackage{booktabs,graphicx}'
  writeFileSync(join(folder, 'tables.tex'), readFileSync(path))
  writeFileSync(join(folder, 'paper.tex'), `${preamble}\\begin{document}Text.\\input{tables}\\end{document}`)
  const { status, stdout } = spawnSync('pdflatex', ['-halt-on-error', '-interaction=nonstopmode', 'paper'], {
    cwd: folder,
    encoding: 'utf8',
  })
  assert.is(status, 0, stdout)
  assert.not.match(stdout, /Overfull \\hbox.*in alignment|Missing character|multiply defined/)
}
