import { Option, type Command } from 'commander'
import { serveStudio, writeStudio } from '../../node/studio.js'
import { numberWhere } from '../arguments.js'

/** A browser keeps its storage by address, so the port is the same each time, and work is found again. */
const DEFAULT_PORT = 4638

const port = numberWhere('a port from 0 to 65535', (value) => Number.isInteger(value) && value >= 0 && value < 2 ** 16)

const run = async ({ port, model, out }: { port: number; model?: string; out?: string }): Promise<void> => {
  if (out === undefined) return console.log(`Open ${await serveStudio(port, model)} (Ctrl-C stops the server)`)
  await writeStudio(out, model)
  console.log(`wrote the studio into ${out}`)
}

export const register = (program: Command): void => {
  program
    .command('studio')
    .description('teach a classifier in your browser, from drawings, photographs or a webcam')
    .option('--port <number>', 'the port to serve on, to this machine alone; 0 takes any free one', port, DEFAULT_PORT)
    .option('--model <name>', 'the model for photographs and the webcam, in place of a choice on the page')
    .addOption(new Option('--out <folder>', 'write the page as static files, and do not serve it').conflicts('port'))
    .action(run)
}
