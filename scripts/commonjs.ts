// Writes dist/commonjs, for `require`. Each entry hands on the one ES module, so both kinds of caller share its state;
// the declarations are copied because TypeScript reads a file's module kind from the nearest package.json.
import { cpSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { manifest } from './manifest.js'

const FOLDER = 'dist/commonjs'

rmSync(FOLDER, { recursive: true, force: true })
const declarations = readdirSync('dist', { recursive: true, encoding: 'utf8' }).filter((path) => path.endsWith('.d.ts'))
for (const path of declarations) cpSync(join('dist', path), join(FOLDER, path))
writeFileSync(join(FOLDER, 'package.json'), '{ "type": "commonjs" }\n')
for (const entry of Object.values(manifest.exports)) {
  if (typeof entry !== 'string')
    writeFileSync(entry.require, `module.exports = require('../../entries/${basename(entry.require)}')\n`)
}
