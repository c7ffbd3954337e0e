import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../support/consumer.js'

const blocksOf = (text, language) =>
  Array.from(text.matchAll(/^```(.*)\n([^]*?)^```$/gm)).flatMap(([, opening, code]) =>
    opening === language ? [code] : [],
  )

/** The Markdown of a checkout, with the code in it. */
export const pagesIn = (root) =>
  ['.', 'docs']
    .flatMap((folder) => readdirSync(join(root, folder)).map((name) => join(folder, name).replace('\\', '/')))
    .filter((path) => path.endsWith('.md'))
    .map((path) => {
      const text = readFileSync(join(root, path), 'utf8').replaceAll('\r\n', '\n')
      return {
        path,
        text,
        name: path.replace(/\W/g, '-'),
        program: blocksOf(text, 'ts').join('\n'),
        printed: blocksOf(text, 'text output'),
        scripts: blocksOf(text, 'sh run'),
      }
    })

/** The manual whose code is run against this build. MET_MANUAL names a checkout of an earlier release to take it from. */
export const PAGES = pagesIn(process.env.MET_MANUAL ?? ROOT)
