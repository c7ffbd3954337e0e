import type { Command } from 'commander'
import type { BackendName } from '../../node/engine.js'
import { shareFor, TOLERANCES, type Comparison } from '../../verify/compare.js'
import { verify, type Departure, type Verdict } from '../../verify/verify.js'
import { numberWhere } from '../arguments.js'
import { caseBackend, caseBackendOption, withCaseFile } from '../case-files.js'
import { printJson, warn } from '../terminal.js'

const FAILED_CHECK = 1

interface Options {
  readonly backend: BackendName
  readonly tolerance?: number
  readonly absolute?: number
  readonly float32?: boolean
  readonly json?: boolean
}

const brief = (x: number): string => (x === 0 ? '0' : x.toExponential(1))
const namesOf = (fields: readonly Comparison[]): string => fields.map(({ field }) => field).join(', ')

const sizeOfError = ({ error, largest, allowed }: Departure): string => {
  const share =
    largest > 0 && Number.isFinite(error) ? `, which is ${brief(error / largest)} of the field's largest value` : ''
  return `${brief(error)}${share}; ${brief(allowed)} is allowed`
}

const hintFor = (
  { field, equation, found, error, largest, known }: Departure,
  float32: boolean,
): string | undefined => {
  if (known || field === 'nearest') return undefined
  if (!Number.isFinite(found))
    return 'look for a division by zero or an overflow: the reference floors distances and variances'
  if (!float32 && error < shareFor(TOLERANCES.float32, field) * largest)
    return 'float32 or rounded output would explain this: see --float32 and --tolerance'
  return field.startsWith('gradients.') && equation === 10
    ? 'the fields of `met trace --backward` would place this more closely'
    : undefined
}

const describeDeparture = (path: string, departure: Departure, { fields, tolerance }: Verdict): string[] => {
  const { field, equation, position, reference, found, known } = departure
  const before = fields.slice(
    0,
    fields.findIndex(({ agrees }) => !agrees),
  )
  const later = fields.filter(({ agrees }) => !agrees).slice(1)
  const hint = hintFor(departure, tolerance.fields !== undefined)
  return [
    `${path}: departs at Eq. ${equation}, in ${field}${position.map((index) => `[${index}]`).join('')}`,
    `  the file   ${found}`,
    `  reference  ${reference}`,
    ...(field === 'nearest' ? [] : [`  error      ${sizeOfError(departure)}`]),
    ...(known ? [`  known      these values come from ${known.description}`] : []),
    ...(hint ? [`  hint       ${hint}`] : []),
    ...(before.length > 0 ? [`  agreeing   ${namesOf(before)}`] : []),
    ...(later.length > 0 ? [`  also off   ${namesOf(later)}`] : []),
  ]
}

const describeAgreement = (path: string, fields: readonly Comparison[]): string[] => {
  const faint = fields.filter(({ field, largest, allowed }) => field !== 'nearest' && largest <= allowed)
  const shares = fields.filter((field) => !faint.includes(field)).map(({ error, largest }) => error && error / largest)
  const worst = shares.length > 0 ? `, to within ${brief(Math.max(...shares))} of a field's largest value` : ''
  return [
    `${path}: ${fields.length === 1 ? '1 field agrees' : `${fields.length} fields agree`}${worst}`,
    ...(faint.length > 0 ? [`  checked only to be near zero: ${namesOf(faint)}`] : []),
  ]
}

const describe = (path: string, verdict: Verdict): string =>
  (verdict.departure
    ? describeDeparture(path, verdict.departure, verdict)
    : describeAgreement(path, verdict.fields)
  ).join('\n')

export const register = (program: Command): void => {
  const { float64, float32 } = TOLERANCES
  const margin = numberWhere('a number, 0 or more', (value) => value >= 0)
  program
    .command('verify')
    .description("check another implementation's trace, and name the first equation at which it departs")
    .argument('<cases...>', 'case files with that trace, or part of it, under `expected`')
    .option(
      '--tolerance <share>',
      `the error allowed, as a share of a field's largest value (default: ${float64.relative})`,
      margin,
    )
    .option(
      '--absolute <error>',
      `allowed on top of that in fields that can be zero (default: ${float64.absolute})`,
      margin,
    )
    .option(
      '--float32',
      `for a float32 port: give each field the tolerance that float32 needs, and make --absolute ${float32.absolute}`,
    )
    .addOption(caseBackendOption())
    .option('--json', 'print every comparison as JSON')
    .action(async (paths: string[], options: Options) => {
      const backend = await caseBackend(options.backend)
      const usual = options.float32 ? float32 : undefined
      const tolerance = {
        relative: options.tolerance ?? usual?.relative,
        absolute: options.absolute ?? usual?.absolute,
        fields: options.tolerance === undefined ? usual?.fields : undefined,
      }
      const results: (Verdict & { input: string })[] = []
      for (const input of paths) {
        results.push({ input, ...(await withCaseFile(input, (episode) => verify(backend, episode, tolerance))) })
      }
      for (const { input, ignored } of results.filter(({ ignored }) => ignored.length > 0)) {
        warn(`${input}: not compared, as the reference has no such field: ${JSON.stringify(ignored)}`)
      }
      if (options.json) printJson({ backend: backend.name, results })
      else console.log(results.map((result) => describe(result.input, result)).join('\n'))
      if (results.some(({ agrees }) => !agrees)) process.exitCode = FAILED_CHECK
    })
}
