// Writes the kernels and the evidence's weights as one module of text, so that neither bundlers nor pages need other files.
import { readFileSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import asc from 'assemblyscript/asc'
import { integersToText, naturalsToText } from '../lib/core/bytes/text.js'
import { mapNamed, type Named } from '../lib/core/collections.js'

const folder = new URL('../lib/compute/wasm/', import.meta.url)

/** TypeScript's tools refuse a decorator on a function, so the kernels write `@inline` as a comment. */
const readFile = (name: string): string | null =>
  name.endsWith('.ts') ? readFileSync(new URL(name, folder), 'utf8').replaceAll('/* inline */', '@inline') : null

const compile = async (entry: string, features: string): Promise<string> => {
  let binary = ''
  const options = '-O3 --runtime stub --noAssert --importMemory --noExportMemory --outFile kernels.wasm'.split(' ')
  const { error } = await asc.main(
    [`kernels/${entry}.ts`, '--baseDir', fileURLToPath(folder), '--enable', features, ...options],
    {
      stderr: process.stderr,
      readFile,
      writeFile: (_, contents) => void (binary = naturalsToText(Buffer.from(contents))),
    },
  )
  if (error) throw error
  return binary
}

const builds = async (entry: string): Promise<string[]> => [
  await compile(entry, 'simd,relaxed-simd'),
  await compile(entry, 'simd'),
]

interface Shipped {
  readonly network: Named<{ readonly shape: number[]; readonly hundredths: number[] }>
  readonly profiles: unknown
  readonly usual: unknown
  readonly nuisances: Named<number[][]>
}

const { network, profiles, usual, nuisances } = JSON.parse(
  readFileSync(new URL('../models/evidence.json', import.meta.url), 'utf8'),
) as Shipped

const values = {
  'INFERENCE: string[]': await builds('index'),
  'TRAINING: string[]': await builds('training'),
  'NETWORK: Record<string, [shape: number[], hundredths: string]>': mapNamed(network, ({ shape, hundredths }) => [
    shape,
    integersToText(hundredths),
  ]),
  'PROFILES: Record<string, number[]>': profiles,
  'USUAL: Record<string, number[]>': usual,
  'NUISANCES: Record<string, string[]>': mapNamed(nuisances, (rows) => rows.map(integersToText)),
}

writeFileSync(
  new URL('../lib/core/binaries.generated.ts', import.meta.url),
  Object.entries(values)
    .map(([name, value]) => `export const ${name} = ${JSON.stringify(value)}\n`)
    .join(''),
)
