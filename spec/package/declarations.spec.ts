import { relative } from 'node:path'
import ts from 'typescript'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { INSTALLED, packageOf } from '../../scripts/manifest.js'
import { compile, linkedProject, NAME, ROOT, writeFiles } from '../support/consumer.js'
import { declarationsOf } from './surface.js'

const { exports, files, symbolAt } = declarationsOf(ROOT)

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
