import { join, relative } from 'node:path'
import ts from 'typescript'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { INSTALLED, manifest, packageOf } from '../../scripts/manifest.js'
import { compile, linkedProject, NAME, ROOT, writeFiles } from '../support/consumer.js'
import { pagesIn } from '../docs/pages.js'

const entries = Object.values(manifest.exports).flatMap((to) =>
  to.import ? [join(ROOT, to.import.replace(/js$/, 'd.ts'))] : [],
)
const program = ts.createProgram(entries, { module: ts.ModuleKind.NodeNext, types: [], noLib: true })
const checker = program.getTypeChecker()
const original = (symbol) => (symbol?.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol)
const symbolAt = (node) => original(checker.getSymbolAtLocation(node))
const files = program.getSourceFiles().filter((file) => !program.isSourceFileFromExternalLibrary(file))
const exports = entries
  .flatMap((file) => checker.getExportsOfModule(symbolAt(program.getSourceFile(file))))
  .map((symbol) => ({ name: symbol.name, symbol: original(symbol) }))

const descendants = (node) => [
  node,
  ...node.getChildren().flatMap((child) => (ts.isJSDoc(child) ? [] : descendants(child))),
]

const nameIn = (node) => {
  if (ts.isTypeReferenceNode(node)) return node.typeName
  if (ts.isExpressionWithTypeArguments(node)) return node.expression
  return ts.isImportTypeNode(node) && !node.isTypeOf ? node.qualifier : undefined
}

const isOurType = ({ flags, declarations = [] }) =>
  !(flags & ts.SymbolFlags.TypeParameter) && declarations.some((node) => files.includes(node.getSourceFile()))

/** Those of our types that a symbol's declarations name. */
const typesNamedBy = ({ declarations }) =>
  declarations
    .flatMap(descendants)
    .flatMap((node) => nameIn(node) ?? [])
    .flatMap((name) => symbolAt(name) ?? [])
    .filter(isOurType)

test('every type that a public signature reaches is exported', () => {
  const reached = new Set(exports.map(({ symbol }) => symbol))
  const missing = []
  // A set's iteration goes on into what is added to it.
  for (const symbol of reached) {
    for (const type of new Set(typesNamedBy(symbol).filter((type) => !reached.has(type)))) {
      reached.add(type)
      missing.push(
        `${type.name} (${relative(ROOT, type.declarations[0].getSourceFile().fileName)}), from ${symbol.name}`,
      )
    }
  }
  const enrol = exports.find(({ name }) => name === 'enrol').symbol
  assert.ok(typesNamedBy(enrol).some(({ name }) => name === 'Classifier'))
  assert.equal(missing, [])
})

test('no type is exported that neither a value nor the manual leads to', () => {
  const manual = pagesIn(ROOT)
    .map(({ program }) => program)
    .join('')
  const isRoot = ({ name, symbol }) => symbol.flags & ts.SymbolFlags.Value || new RegExp(`\\b${name}\\b`).test(manual)
  const reached = new Set(exports.filter(isRoot).map(({ symbol }) => symbol))
  for (const symbol of reached) for (const type of typesNamedBy(symbol)) reached.add(type)
  assert.equal(
    exports.filter(({ symbol }) => !reached.has(symbol)).map(({ name }) => name),
    [],
  )
})

test('the public declarations name only packages that are installed with this one', () => {
  const named = files.flatMap(({ text }) => ts.preProcessFile(text).importedFiles.map(({ fileName }) => fileName))
  assert.ok(named.includes('fp-ts/lib/Either.js'))
  assert.equal(
    named.filter((name) => !name.startsWith('.') && !INSTALLED.includes(packageOf(name))),
    [],
  )
})

test('a classifier goes from enrol to bytes to a Blob without a cast', () => {
  const project = linkedProject()
  const program = `
    import { classifierToBytes, enrol, modelToBytes, unwrap } from '${NAME}'
    export const bytes = classifierToBytes(unwrap(await enrol({ cat: [[1, 0]], dog: [[0, 1]] })))
    const pets = unwrap(await enrol({ cat: [[1, 0]] }))
    export const blobs = [new Blob([classifierToBytes(pets)]), new Blob([modelToBytes(pets.model)])]`
  writeFiles(project, { 'save.mts': program })
  compile(project, '--skipLibCheck', '--noEmit', 'save.mts')
})

test.run()
