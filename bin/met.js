#!/usr/bin/env node
import { existsSync } from 'node:fs'

const main = new URL('../dist/cli/main.js', import.meta.url)

// An installed package always has its build; only a checkout can lack it.
if (!existsSync(main)) await import('../scripts/first-build.js')
await import(main.href)
