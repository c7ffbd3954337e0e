import { fileURLToPath } from 'node:url'
import ts from 'typescript'
import { test } from 'uvu'
import * as assert from 'uvu/assert'

test('a skipped step and a misspelt weight do not compile, and the whole pipe does', () => {
  const path = fileURLToPath(new URL('stages.types.ts', import.meta.url))
  const options = { strict: true, module: ts.ModuleKind.NodeNext, lib: ['lib.es2023.d.ts'], types: [] }
  const program = ts.createProgram([path], options)
  const faults = program.getSemanticDiagnostics(program.getSourceFile(path))
  assert.equal(
    faults.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n')),
    [],
  )
})

test.run()
