#!/usr/bin/env node
import { readFileSync } from 'node:fs'
import { Command, CommanderError } from 'commander'
import { MetError } from '../core/failure.js'
import { argumentsMeant } from '../node/names.js'
import { enableRelaxedSimd } from '../node/relaxed-simd.js'
import { withHint } from './hints.js'
import { watchStandardOutput } from './standard-output.js'

const BAD_INPUT = 2

enableRelaxedSimd()
watchStandardOutput(BAD_INPUT)
// A study's job ends with the process that started it.
process.once('disconnect', () => process.kill(process.pid)).channel?.unref()

const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')) as {
  version: string
}

const program = new Command('met')
  .description('Few-shot classification that can say "unknown", by the Meta Evidential Transformer.')
  .version(version)
  .exitOverride()

/** Each module adds its command. Only the one that was asked for is loaded, so start-up stays short. */
const COMMANDS = [
  'enrol',
  'classify',
  'edit',
  'studio',
  'embed',
  'evaluate',
  'episodes',
  'train',
  'tune',
  'split',
  'reproduce',
  'report',
  'trace',
  'verify',
  'cases',
  'bench',
]

interface CommandModule {
  readonly register: (program: Command) => void
}

try {
  const asked = COMMANDS.filter((name) => name === process.argv[2])
  for (const name of asked.length > 0 ? asked : COMMANDS) {
    const { register } = (await import(new URL(`commands/${name}.js`, import.meta.url).href)) as CommandModule
    register(program)
  }
  await program.parseAsync(argumentsMeant(process.argv))
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : BAD_INPUT
  } else if (error instanceof MetError) {
    console.error(`met: ${withHint(error.failure, process.argv[2])}`)
    process.exitCode = BAD_INPUT
  } else {
    throw error
  }
}
