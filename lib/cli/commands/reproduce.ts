import { existsSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { basename, join, resolve } from 'node:path'
import { Option, type Command } from 'commander'
import { trainableEncoderOf } from '../../backbones/embed.js'
import type { Dataset, Split } from '../../core/dataset.js'
import { fail, unwrap } from '../../core/failure.js'
import type { Settings } from '../../core/model.js'
import { classPool } from '../../data/pool.js'
import { checkTrial, itemsOfPool } from '../../evaluation/trial.js'
import { within } from '../../core/messages.js'
import { datasetHash } from '../../node/dataset.js'
import { readBytes, sha256, writeAtomically } from '../../node/files.js'
import { modelPath } from '../../node/model.js'
import { loadSplit } from '../../node/split.js'
import { STUDY_FILE } from '../../node/study.js'
import { STUDY_FORMAT, type StudyFile } from '../../formats/study.js'
import { checkMethodSettings } from '../../met/settings.js'
import type { Row } from '../../report/study.js'
import { planOf, validationEpisodes } from '../../training/plan.js'
import { trainingSettings, type TrainingSettings } from '../../training/settings.js'
import { count, listOf, oneOf } from '../arguments.js'
import { datasetFrom, modelFrom } from '../options.js'
import { makeFolder, writeReport } from '../reporting.js'
import { coreSeconds, formatDuration, mainWidth } from '../../workflows/study/estimate.js'
import {
  COMPARISON,
  EXPERIMENT_NAMES,
  experimentsOf,
  REFERENCE,
  type ExperimentName,
} from '../../workflows/study/experiments.js'
import { jobsOf, STAGES, type Artefact, type Design, type Job, type Stage } from '../../workflows/study/jobs.js'
import { PROFILE_NAMES, PROFILES, type BackboneRecipe, type ProfileName } from '../../workflows/study/profiles.js'
import { commandLine, runJobs } from '../reproduce/run.js'
import { warnOfStrangers, withSettingsOption } from '../settings.js'

interface Options {
  readonly out: string
  readonly split: string
  readonly profile: ProfileName
  readonly init?: string
  readonly part: 'val' | 'test'
  readonly method?: readonly string[]
  readonly experiments: readonly (ExperimentName | 'none')[]
  readonly seeds: number
  readonly episodes: number
  readonly set: Settings
  readonly list?: Stage
  readonly estimate?: boolean
  readonly threads?: number
}

const artefactOf = async (path: string): Promise<Artefact> => ({
  path: resolve(path),
  hash: sha256(unwrap(await readBytes(path))),
})

const backbonesOf = async (dataset: Dataset, { init, profile }: Options): Promise<readonly BackboneRecipe[]> => {
  if (dataset.kind === 'features')
    return init === undefined ? [] : fail('NoPictures', '--init names a backbone, but these data are features')
  if (init === undefined) return PROFILES[profile].backbones
  const { backbone, preprocessing } = unwrap(trainableEncoderOf(await modelFrom({ model: init })))
  return [{ backbone: backbone.name, size: preprocessing.size, settings: { widths: backbone.widths.join() } }]
}

/** Refuses too little data before any job starts. Gives the numbers of training and of evaluated items. */
const checkData = (
  dataset: Dataset,
  split: Split,
  settings: TrainingSettings,
  { part }: Options,
): readonly number[] => {
  const pool = unwrap(classPool(dataset, split, part))
  unwrap(
    within(
      `the split's ${part} classes`,
      checkTrial({ catalogue: dataset, pool, protocol: settings, seed: 0, episodes: 1 }),
    ),
  )
  const plan = planOf(dataset, split, settings)
  validationEpisodes(plan, settings, [settings.shots], 1)
  return [plan.training.items.length, itemsOfPool(dataset, pool).length]
}

const factsOf = ({ data, split, init, backbones, profile, part, seeds, episodes, settings }: Design): string[] => {
  const named = ({ path, hash }: Artefact): string => `${basename(path)} (sha256 ${hash.slice(0, 12)})`
  const backbone =
    backbones.length === 0 ? 'the given features' : init ? named(init) : `a ${backbones[0].backbone} pre-trained here`
  const trained = profile.joint && backbones.length > 0 ? 'Backbone and head are' : 'Heads alone are'
  return [
    `${named(data)}, split ${named(split)}: ${episodes} episodes of the ${part} classes.`,
    `${trained} trained from ${backbone}, for ${settings.epochs ?? profile.epochs} epochs, with ${seeds} seed${seeds > 1 ? 's' : ''}.`,
  ]
}

const rowOf = ({ name, label }: Row): Row => ({ name, label })

const run = async (path: string, options: Options): Promise<void> => {
  const { out, part, seeds, episodes, set: settings, threads = availableParallelism() } = options
  const own = ['shots', 'seed'].find((name) => name in settings)
  if (own)
    fail('BadSetting', `a study sets ${own} itself: it measures 1 and 5 shots, and counts its seeds with --seeds`)
  warnOfStrangers(settings)
  const [dataset, split] = [await datasetFrom(path), unwrap(await loadSplit(options.split))]
  const [training, evaluated] = checkData(
    dataset,
    split,
    unwrap(trainingSettings(unwrap(checkMethodSettings(settings)))),
    options,
  )
  const backbones = await backbonesOf(dataset, options)
  const design: Design = {
    ...{ folder: resolve(out), backbones, profile: PROFILES[options.profile], part, seeds, episodes, settings },
    data: { path: resolve(path), hash: await datasetHash(dataset) },
    split: await artefactOf(options.split),
    init: options.init === undefined ? undefined : await artefactOf(modelPath(options.init)),
    pictures: { all: dataset.labels.length, training },
  }
  const comparison = COMPARISON.filter(({ label }) => options.method?.includes(label) ?? true)
  const experiments = EXPERIMENT_NAMES.filter((name) => options.experiments.includes(name))
  const { tables, swept } = experimentsOf(experiments, comparison, backbones)
  const jobs = jobsOf(design, [...comparison, ...tables.flatMap(({ groups }) => groups.flat()), ...swept])
  const due = jobs.filter((job) => !existsSync(job.path))

  if (options.list === undefined) {
    const width = dataset.kind === 'features' ? dataset.features.shape[1] : mainWidth(backbones[0])
    const time = formatDuration((await coreSeconds(due, width, evaluated)) / threads)
    const estimate = `${due.length} of ${jobs.length} jobs to run: roughly ${time} with ${threads} core${threads > 1 ? 's' : ''}`
    if (options.estimate) return console.log(estimate)
    console.error(estimate)
  }

  const ofStage = (among: readonly Job[], ...stages: Stage[]): Job[] =>
    among.filter(({ stage }) => stages.includes(stage))
  const study: StudyFile = {
    format: STUDY_FORMAT,
    facts: factsOf(design),
    comparison: comparison.map(rowOf),
    reference: (comparison.find(({ label }) => label === REFERENCE) ?? comparison[0]).label,
    sections: tables.map((table) => ({ ...table, groups: table.groups.map((lines) => lines.map(rowOf)) })),
    pictures: dataset.kind === 'images' ? design.data.path : undefined,
    evaluations: ofStage(jobs, 'evaluations').map(({ file }) => file),
    logs: ofStage(jobsOf({ ...design, seeds: 1 }, comparison), 'backbones', 'models').map(({ name, file }) => ({
      name,
      file: `${file}.log.jsonl`,
    })),
  }
  for (const stage of new Set(jobs.map((job) => job.stage))) await makeFolder(join(out, stage))
  unwrap(await writeAtomically(join(out, STUDY_FILE), JSON.stringify(study, null, 2)))
  if (options.list !== undefined) {
    for (const job of ofStage(due, options.list)) console.log(commandLine(job, options.threads ?? 1))
    return
  }

  if ((await runJobs(due, threads)) > 0) process.exitCode = 1
  const outputs = { out: join(out, 'report.html'), markdown: join(out, 'tables.md'), svg: join(out, 'figures') }
  console.log((await writeReport([out], outputs)).trimEnd())
  console.error(`wrote ${outputs.out}`)
}

export const register = (program: Command): void => {
  const labels = COMPARISON.map(({ label }) => label)
  const experiments = [...EXPERIMENT_NAMES, 'none' as const]
  const command = program
    .command('reproduce')
    .description("run the paper's comparison on one data set; run it again to go on where it stopped")
    .argument('<data>', 'a folder of class folders, or a feature file')
    .requiredOption('--split <file>', 'which classes train, validate and test; `met split` makes one')
    .requiredOption('--out <folder>', 'where the models, results and report.html go')
    .addOption(new Option('--profile <profile>', 'how much to train').choices(PROFILE_NAMES).default('quick'))
    .option('--init <model>', "a pre-trained backbone, in place of the profile's")
    .addOption(new Option('--part <part>', 'the classes to evaluate on').choices(['val', 'test']).default('test'))
    .option('--method <rows>', `only these rows, of ${labels.join(', ')}`, listOf(oneOf(labels)))
    .option(
      '--experiments <names>',
      `further tables, of ${experiments.join(', ')}`,
      listOf(oneOf(experiments)),
      EXPERIMENT_NAMES.filter((name) => name !== 'diagnosis'),
    )
    .option('--seeds <count>', 'trainings of each method', count, 1)
    .option('--episodes <count>', 'evaluated episodes for each number of shots', count, 1000)
    .option('--estimate', 'say how long it would take, and stop')
    .addOption(new Option('--list <stage>', "print a stage's unfinished jobs as shell commands").choices(STAGES))
    .option('--threads <count>', 'cores to use (default: all; with --list, one for each job)', count)
  withSettingsOption(command).action(run)
}
