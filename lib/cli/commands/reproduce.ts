import { availableParallelism } from 'node:os'
import { join } from 'node:path'
import { Option, type Command } from 'commander'
import type { Settings } from '../../core/model.js'
import { isModulePath } from '../../lab/method-modules.js'
import { formatDuration } from '../../lab/study/estimate.js'
import { COMPARISON, EXPERIMENT_NAMES, USUAL_EXPERIMENTS } from '../../lab/study/experiments.js'
import { STAGES, type StudyStage } from '../../lab/study/jobs.js'
import { FOOTINGS, PROFILE_NAMES } from '../../lab/study/profiles.js'
import { commandOf } from '../../lab/study/run.js'
import { planStudy, runStudy, type StudyOptions } from '../../lab/study/study.js'
import { count, listOf, oneOf } from '../arguments.js'
import { datasetFrom, withDataOptions } from '../data-options.js'
import { withSettingsOption } from '../lab-options.js'
import { shellLine, stopSignal } from '../shell.js'
import { withProgress } from '../terminal.js'

interface Options extends StudyOptions {
  readonly method?: readonly string[]
  readonly set: Settings
  readonly list?: StudyStage
  readonly estimate?: boolean
  readonly threads?: number
}

const run = async (path: string, options: Options): Promise<void> => {
  const { list, threads = list ? 1 : availableParallelism() } = options
  const study = { ...options, methods: options.method, settings: options.set }
  const plan = await planStudy(path, study, await datasetFrom(path, options))
  if (list !== undefined) {
    await plan.prepare()
    for (const job of plan.due) if (job.stage === list) console.log(shellLine(commandOf(job, threads)))
    return
  }
  const time = formatDuration((await plan.seconds()) / threads)
  const estimate = `${plan.due.length} of ${plan.jobs.length} jobs to run: roughly ${time} with ${threads} core${threads > 1 ? 's' : ''}`
  if (options.estimate) return console.log(estimate)
  console.error(estimate)
  const { tables, failed } = await withProgress('jobs', (bars) =>
    runStudy(plan, { ...bars, onLongJob: bars.say, threads, signal: stopSignal() }),
  )
  if (failed.length > 0) process.exitCode = 1
  console.log(tables.trimEnd())
  console.error(`wrote ${join(options.out, 'report.html')}`)
}

export const register = (program: Command): void => {
  const labels = COMPARISON.map(({ label }) => label)
  const row = (name: string): string => (isModulePath(name) ? name : oneOf(labels)(name))
  const experiments = [...EXPERIMENT_NAMES, 'none' as const]
  const command = program
    .command('reproduce')
    .description("run the paper's comparison on one data set; run it again to go on where it stopped")
    .argument('<data>', 'a folder of class folders, or a feature file')
    .requiredOption('--split <file>', 'which classes train, validate and test; `met split` makes one')
    .requiredOption('--out <folder>', 'where the models, results and report.html go')
    .addOption(new Option('--profile <profile>', 'how much to train').choices(PROFILE_NAMES).default('quick'))
    .addOption(
      new Option(
        '--footing <footing>',
        "the same features and search for every head, or each method's own schedule (default: equal; with --profile paper, own)",
      ).choices(FOOTINGS),
    )
    .option('--init <model>', "a pre-trained backbone, in place of the profile's")
    .addOption(new Option('--part <part>', 'the classes to evaluate on').choices(['val', 'test']).default('test'))
    .option('--method <rows>', `only these rows, of ${labels.join(', ')} or ./a-module.js`, listOf(row))
    .option(
      '--experiments <names>',
      `further tables, of ${experiments.join(', ')}`,
      listOf(oneOf(experiments)),
      USUAL_EXPERIMENTS,
    )
    .option('--seeds <count>', 'trainings of each method', count, 1)
    .option('--episodes <count>', 'evaluated episodes for each number of shots', count, 1000)
    .option('--estimate', 'say how long it would take, and stop')
    .addOption(new Option('--list <stage>', "print a stage's unfinished jobs as shell commands").choices(STAGES))
    .option('--threads <count>', 'cores to use (default: all; with --list, one for each job)', count)
  withSettingsOption(withDataOptions(command)).action(run)
}
