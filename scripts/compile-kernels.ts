// Compiles the AssemblyScript kernels into a module of text, so that neither bundlers nor pages need a .wasm file.
import { readFileSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import asc from 'assemblyscript/asc'
import { bytesToText } from '../lib/compute/wasm/text.js'

const folder = new URL('../lib/compute/wasm/', import.meta.url)

/** TypeScript's tools refuse a decorator on a function, so the kernels write `@inline` as a comment. */
const readFile = (name: string): string | null =>
  name.endsWith('.ts') ? readFileSync(new URL(name, folder), 'utf8').replaceAll('/* inline */', '@inline') : null

const compile = async (features: string): Promise<string> => {
  let binary = ''
  const options = '-O3 --runtime stub --noAssert --importMemory --noExportMemory --outFile kernels.wasm'.split(' ')
  const { error } = await asc.main(
    ['kernels/index.ts', '--baseDir', fileURLToPath(folder), '--enable', features, ...options],
    {
      stderr: process.stderr,
      readFile,
      writeFile: (_, contents) => void (binary = bytesToText(Buffer.from(contents))),
    },
  )
  if (error) throw error
  return JSON.stringify(binary)
}

writeFileSync(
  new URL('binaries.generated.ts', folder),
  `export const SIMD: string = ${await compile('simd')}\n` +
    `export const RELAXED_SIMD: string = ${await compile('simd,relaxed-simd')}\n`,
)
