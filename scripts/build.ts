// Builds dist afresh. Types are not checked here: `npm run typecheck` does that.
import { execFileSync } from 'node:child_process'
import { rmSync } from 'node:fs'

const TSC = 'node_modules/typescript/bin/tsc'

rmSync('dist', { recursive: true, force: true })
await import('./generate.js')
await import('./studio.js')
execFileSync(process.execPath, [TSC, '--emitDeclarationOnly', '--noCheck'], { stdio: 'inherit' })
await import('./commonjs.js')
// Last, because bin/met.js takes the command's presence to mean that the build is whole.
await import('./javascript.js')
