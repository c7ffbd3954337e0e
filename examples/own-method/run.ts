// Puts a method in TypeScript and one in Python beside MET, in one report and one file of LaTeX tables.
// It needs Python with NumPy; PYTHON names the program. Without features of your own, it makes some up.
//   npm run example:own-method -- [FOLDER [FEATURES SPLIT]]
import { spawnSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { keyOf, normals } from 'meta-evidential-transformer/equations'

const [folder = 'reports/own-method', ...given] = process.argv.slice(2)
const at = (name: string): string => join(folder, name)
const beside = (name: string): string => relative('.', fileURLToPath(new URL(name, import.meta.url)))

/** 40 classes of 20 items. Half of the 16 features tell the classes apart, and the others are noise. */
const madeUp = (): string[] => {
  const labels = Array.from({ length: 40 }, (_, label) => label)
  const rows = labels.flatMap((label) => {
    const centre = normals(keyOf(label), 8)
    return Array.from({ length: 20 }, (_, item) => {
      const noise = normals(keyOf(100 + 20 * label + item), 16)
      return [`class ${label}`, ...noise.map((z, column) => (column < 8 ? centre[column] + z / 2 : z))]
    })
  })
  const header = ['label', ...Array.from({ length: 16 }, (_, column) => `f${column}`)]
  const parts = labels.map((label) => [`class ${label}`, ['train', 'train', 'val', 'test'][label % 4]])
  writeFileSync(at('made-up.csv'), [header, ...rows].join('\n'))
  writeFileSync(at('split.csv'), [['class', 'split'], ...parts].join('\n'))
  return [at('made-up.csv'), at('split.csv')]
}

const run = (shown: string, [program, ...first]: readonly string[], args: readonly string[]): void => {
  console.log(`\n$ ${shown} ${args.join(' ')}`)
  const { status, error } = spawnSync(program, [...first, ...args], { stdio: 'inherit' })
  if (error) console.error(`cannot run ${program}: ${error.message}`)
  if (status !== 0) process.exit(1)
}

// tsx lets Node load the method's TypeScript. A .js module needs only `npx met`.
const met = (...args: string[]): void =>
  run('met', [process.execPath, '--import=tsx', beside('../../bin/met.js')], args)
const python = (...args: string[]): void => run('python', [process.env.PYTHON ?? 'python3'], args)

mkdirSync(folder, { recursive: true })
const [source, split] = given.length > 0 ? given : madeUp()
const [features, weighted] = [at('features.npz'), beside('weighted.ts')]
const data = [features, '--split', split]
const training = ['--epochs', '3', '--episodes', '30', '--set', 'validationEpisodes=20']
const protocol = ['--episodes', '200']

met('embed', source, '--out', features)
met('train', ...data, ...training, '--out', at('met.safetensors'))
met('train', ...data, ...training, '--method', weighted, '--out', at('weighted.safetensors'))

met('episodes', ...data, ...protocol, '--out', at('episodes.json'))
python(beside('cosine.py'), features, at('episodes.json'), at('cosine.json'))

const methods = [
  'protonet',
  `MET=met@${at('met.safetensors')}`,
  `weighted=${weighted}@${at('weighted.safetensors')}`,
  at('cosine.json'),
]
met('evaluate', ...data, ...protocol, '--method', methods.join(), '--out', at('evaluation.json'))
met(
  'report',
  at('evaluation.json'),
  at('weighted.safetensors.log.jsonl'),
  '--out',
  at('report.html'),
  '--latex',
  at('tables.tex'),
)
