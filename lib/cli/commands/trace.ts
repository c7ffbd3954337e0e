import type { Command } from 'commander'
import type { BackendName } from '../../node/engine.js'
import { trace } from '../../verify/trace.js'
import { backwardOption, caseBackend, caseBackendOption, withCaseFile } from '../case-files.js'
import { printJson } from '../terminal.js'

export const register = (program: Command): void => {
  program
    .command('trace')
    .description('print every intermediate, loss and gradient of one episode as JSON')
    .argument('<case>', 'a case file, such as `met cases` writes; its `expected` is not read')
    .addOption(caseBackendOption())
    .addOption(backwardOption())
    .action(async (path: string, options: { backend: BackendName; backward?: boolean }) => {
      const backend = await caseBackend(options.backend)
      printJson(await withCaseFile(path, (input) => trace(backend, input, options)))
    })
}
