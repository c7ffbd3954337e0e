import { join } from 'node:path'
import { toJsonSchema } from '@valibot/to-json-schema'
import { Option, type Command } from 'commander'
import { reference } from '../../compute/reference/index.js'
import { range } from '../../core/collections.js'
import { fail } from '../../core/failure.js'
import { keyOf, split } from '../../core/random.js'
import { writeAtomically } from '../../node/files.js'
import { freshCase, type CaseOptions } from '../../verify/fresh.js'
import { caseSchema } from '../../verify/schema.js'
import { trace } from '../../verify/trace.js'
import { makeFolder } from '../../lab/report/write.js'
import { count, numberWhere, positiveNumber, wholeNumber } from '../arguments.js'
import { backwardOption } from '../case-files.js'
import { printJson } from '../terminal.js'

const PRESETS = ['paper', 'authors'] as const
const MOST_CASES = 10_000

/** Every second case has features so small that a constant such as LayerNorm's ε shows, even in float32. */
const SMALL_SCALE = 0.01

interface Options extends CaseOptions {
  readonly out?: string
  readonly seed: number
  readonly count: number
  readonly schema?: boolean
  readonly backward?: boolean
}

const writeCases = async (folder: string, options: Options): Promise<void> => {
  for (const index of range(options.count, 1)) {
    const { scale = index % 2 === 0 ? SMALL_SCALE : undefined } = options
    for (const preset of options.preset ? [options.preset] : PRESETS) {
      const inputs = freshCase(split(keyOf(options.seed), preset, index), { ...options, preset, scale })
      const text = JSON.stringify({ ...inputs, expected: trace(reference, inputs, options) })
      const path = join(folder, `${preset}-seed${options.seed}-${index}.json`)
      await makeFolder(folder)
      await writeAtomically(path, `${text}\n`)
      console.log(path)
    }
  }
}

export const register = (program: Command): void => {
  const cases = numberWhere(
    `a whole number from 1 to ${MOST_CASES}`,
    (n) => Number.isInteger(n) && n >= 1 && n <= MOST_CASES,
  )
  program
    .command('cases')
    .description('write seeded cases with their expected values, to test a port without this library')
    .option('--out <folder>', 'where to write them')
    .option('--seed <n>', 'the same seed gives the same cases', wholeNumber, 0)
    .option('--count <n>', 'cases for each preset', cases, 4)
    .addOption(new Option('--preset <name>', 'only this preset').choices(PRESETS))
    .option('--ways <n>', 'classes (this and the next four vary from case to case unless given)', count)
    .option('--shots <n>', 'support rows in each class', count)
    .option('--queries <n>', 'queries in all, of which half are unknown', count)
    .option('--width <n>', 'features in a row', count)
    .option('--scale <x>', 'the size of a typical feature', positiveNumber)
    .addOption(backwardOption())
    .addOption(new Option('--schema', 'print the JSON Schema of a case file instead').conflicts('out'))
    .action(async (options: Options) => {
      if (options.schema) printJson(toJsonSchema(caseSchema, { ignoreActions: ['finite'] }))
      else await writeCases(options.out ?? fail('BadOptions', 'give --out FOLDER, or --schema'), options)
    })
}
