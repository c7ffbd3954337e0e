// What a built copy of the package offers its users, read from its declarations and its command.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { Command } from 'commander'
import ts from 'typescript'
import { output } from '../support/consumer.js'

const manifestOf = (root) => JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))

/** Runs the command of the package at `root`. */
export const commandOf =
  (root) =>
  (cwd, ...args) =>
    output(cwd, process.execPath, join(root, manifestOf(root).bin.met), ...args)

/** The declarations that the entries reach, and each export with the symbol that it stands for. */
export const declarationsOf = (root) => {
  const entries = Object.entries(manifestOf(root).exports).flatMap(([entry, to]) =>
    to.import ? [{ entry, module: join(root, to.import), file: join(root, to.import.replace(/js$/, 'd.ts')) }] : [],
  )
  const program = ts.createProgram(
    entries.map(({ file }) => file),
    { module: ts.ModuleKind.NodeNext, types: [], noLib: true },
  )
  const checker = program.getTypeChecker()
  const original = (symbol) => (symbol?.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol)
  const exports = entries.flatMap(({ entry, file }) =>
    checker
      .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)))
      .map((symbol) => ({ entry, name: symbol.name, symbol: original(symbol) })),
  )
  const files = program.getSourceFiles().filter((file) => !program.isSourceFileFromExternalLibrary(file))
  return { entries, exports, files, symbolAt: (node) => original(checker.getSymbolAtLocation(node)) }
}

const exportFacts = async ({ entries, exports }) => {
  const values = await Promise.all(
    entries.map(async ({ entry, module }) =>
      Object.keys(await import(pathToFileURL(module).href)).map((name) => `${entry} value ${name}`),
    ),
  )
  const types = exports.filter(({ symbol }) => symbol.flags & ts.SymbolFlags.Type)
  return [...values.flat(), ...types.map(({ entry, name }) => `${entry} type ${name}`)]
}

/** `--json`, `--out=*` for a flag that takes any value, or `--part=test` for each choice. */
const formsOf = ({ short, long, required, optional, argChoices = ['*'] }) =>
  [short ?? [], long ?? []]
    .flat()
    .flatMap((flag) => [
      ...(required ? [] : [flag]),
      ...(required || optional ? argChoices.map((choice) => `${flag}=${choice}`) : []),
    ])

const commandFacts = async (root) => {
  const program = new Command()
  const folder = join(root, 'dist/cli/commands')
  for (const file of readdirSync(folder).filter((name) => name.endsWith('.js'))) {
    const { register } = await import(pathToFileURL(join(folder, file)).href)
    register(program)
  }
  const help = commandOf(root)(root, '--help')
  return program.commands
    .filter((command) => new RegExp(`^  ${command.name()}\\b`, 'm').test(help))
    .flatMap((command) =>
      [
        ...command.registeredArguments.flatMap(({ required, variadic, argChoices = ['*'] }, at) => [
          ...argChoices.map((choice) => `argument ${at + 1}=${choice}`),
          ...(variadic ? [`repeats argument ${at + 1}`] : []),
          ...(required ? [`needs argument ${at + 1}`] : []),
        ]),
        ...command.options.flatMap((option) => [
          ...formsOf(option),
          ...(option.mandatory ? [`needs ${option.long}`] : []),
        ]),
      ]
        .map((fact) => `met ${command.name()} ${fact}`)
        .concat(
          command
            .aliases()
            .concat(command.name())
            .map((name) => `met ${name}`),
        ),
    )
}

/** One line for each export, command, argument and flag. */
export const surfaceOf = async (root, declarations = declarationsOf(root)) =>
  [...(await exportFacts(declarations)), ...(await commandFacts(root))].sort()

/** The lines that show a release's promise broken. Offering more, or needing less, breaks nothing. */
export const breaches = (released, present) => {
  const isNeed = (fact) => fact.includes(' needs ')
  const isOffered = (fact) => present.includes(fact) || present.includes(fact.replace(/=.*/, '=*'))
  const isNewNeed = (fact) => isNeed(fact) && !released.includes(fact) && released.includes(fact.split(' needs ')[0])
  return [
    ...released.filter((fact) => !isNeed(fact) && !isOffered(fact)).map((fact) => `gone: ${fact}`),
    ...present.filter(isNewNeed).map((fact) => `new: ${fact}`),
  ]
}
