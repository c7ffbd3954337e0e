// The figures of docs/equations.md: how far examples/port.py errs in float32, and how its planted slips are reported.
import { execFileSync } from 'node:child_process'
import { mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Command } from 'commander'
import { reference } from '../lib/compute/reference/index.js'
import { count, wholeNumber } from '../lib/cli/arguments.js'
import { withCaseFile } from '../lib/cli/case-files.js'
import { formatTable } from '../lib/cli/terminal.js'
import { largest } from '../lib/core/collections.js'
import { shareFor, TOLERANCES } from '../lib/verify/compare.js'
import { STEPS } from '../lib/verify/steps.js'
import { verify, type Verdict } from '../lib/verify/verify.js'

const command = new Command('npx tsx bench/float32.ts')
  .argument('[flags...]', 'after --, more flags for `met cases`')
  .option('--python <program>', 'a Python that has PyTorch', 'python3')
  .option('--count <n>', 'cases of each preset', count, 50)
  .option('--slipped <n>', 'of those, how many are also ported with each slip', wholeNumber, 10)
  .parse()
const options = command.opts<{ python: string; count: number; slipped: number }>()

const inProject = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url))
const folder = mkdtempSync(join(tmpdir(), 'met-float32-'))
process.on('exit', () => rmSync(folder, { recursive: true }))

/** One process for all the ports, as PyTorch is slow to load. Only `paper` has a divergence to slip in. */
const PORT_ALL = `
import sys; sys.dont_write_bytecode = True; sys.path.insert(0, sys.argv[1])
from port import *
torch.set_num_threads(1)
folder, slipped = Path(sys.argv[2]), int(sys.argv[3])
for path in (folder / "cases").iterdir():
    port(path, folder / "ports" / "none", torch.float32)
    for slip in SLIPS if int(path.stem.split("-")[-1]) <= slipped else []:
        if path.name.startswith("paper") or not ("kl-" in slip or "digamma" in slip):
            port(path, folder / "ports" / slip, torch.float32, slip)
`

const flags = ['--out', join(folder, 'cases'), '--count', String(options.count), ...command.args]
execFileSync(process.execPath, [inProject('dist/cli/main.js'), 'cases', ...flags])
execFileSync(options.python, ['-c', PORT_ALL, inProject('examples'), folder, String(options.slipped)])

const verdictsOf = async (slip: string): Promise<Verdict[]> => {
  const verdicts: Verdict[] = []
  for (const name of readdirSync(join(folder, 'ports', slip)))
    verdicts.push(
      await withCaseFile(join(folder, 'ports', slip, name), (x) => verify(reference, x, TOLERANCES.float32)),
    )
  return verdicts
}

const correct = await verdictsOf('none')
console.log(`${correct.filter(({ agrees }) => agrees).length} of ${correct.length} cases agree\n`)
const errors = STEPS.filter(({ field }) => field !== 'nearest').map(({ field }) => {
  const found = correct.flatMap(({ fields }) => fields.filter((comparison) => comparison.field === field))
  const figures = [
    shareFor(TOLERANCES.float32, field),
    largest(found.map(({ error, largest }) => error / largest || 0)),
    largest(found.map(({ error, allowed }) => error / allowed)),
  ]
  return [field, ...figures.map((figure) => figure.toExponential(1))]
})
console.log(formatTable(['field', 'tolerance', 'worst error', 'worst share of what is allowed'], errors))

for (const slip of readdirSync(join(folder, 'ports')).filter((name) => name !== 'none')) {
  const reports = (await verdictsOf(slip)).map(({ departure }) =>
    departure ? `Eq. ${departure.equation}, ${departure.known?.name ?? 'unnamed'}` : 'missed',
  )
  const tally = [...new Set(reports)].map((kind) => `${reports.filter((report) => report === kind).length} × ${kind}`)
  console.log(`${slip}: ${tally.join('; ')}`)
}
