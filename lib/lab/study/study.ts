import { existsSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { basename, join, resolve } from 'node:path'
import { trainableEncoderOf } from '../../vision/backbones/embed.js'
import type { DataOptions, Dataset } from '../../core/dataset.js'
import { fail } from '../../core/failure.js'
import { within } from '../../core/messages.js'
import type { Settings } from '../../core/model.js'
import { checkSetting, choice, whole, parseSettings, type Schema } from '../../core/settings.js'
import { classPool } from '../../data/pool.js'
import type { Source } from '../evaluation/record.js'
import { checkTrial, itemsOfPool } from '../evaluation/trial.js'
import { namedAs } from '../../data/layouts/split-folders.js'
import { STUDY_FILE, STUDY_FORMAT, type StudyFile } from '../report/results-file.js'
import { datasetHash, openDataset } from '../../node/data/dataset.js'
import { writeAtomically } from '../../node/files.js'
import { loadModel, modelPath } from '../../node/model.js'
import { loadSplit } from '../../node/data/split.js'
import type { Row } from '../report/findings.js'
import { planOf, validationEpisodes } from '../training/plan.js'
import { TRAINER_SETTINGS } from '../training/settings.js'
import { sourceOf } from '../jobs/evaluate.js'
import { PAPER_PROTOCOL } from '../jobs/protocol.js'
import { isModulePath, methodFrom } from '../jobs/method-modules.js'
import { builtInSettings } from '../baselines/methods.js'
import { makeFolder, writeReport } from '../report/write.js'
import { coreSeconds, mainWidth } from './estimate.js'
import {
  baseline,
  COMPARISON,
  experimentsOf,
  REFERENCE,
  USUAL_EXPERIMENTS,
  type ExperimentName,
  type Line,
} from './experiments.js'
import { jobsOf, type Design, type Job } from './jobs.js'
import { FOOTINGS, PROFILE_NAMES, PROFILES, type BackboneRecipe, type Footing, type ProfileName } from './profiles.js'
import { runJobs, type StudyWatch } from './run.js'

/** A study's jobs are separate processes, so its inputs are named as files. */
export interface StudyOptions extends DataOptions {
  /** The folder for the models, the results and the report. */
  readonly out: string
  readonly split: string
  readonly profile?: ProfileName
  /** The profile's, unless given. */
  readonly footing?: Footing
  /** A pre-trained backbone, in place of the profile's. */
  readonly init?: string
  readonly part?: 'val' | 'test'
  /** The rows of the comparison to run, by default all, and the paths of modules whose methods join them. */
  readonly methods?: readonly string[]
  readonly experiments?: readonly ExperimentName[]
  readonly seeds?: number
  readonly episodes?: number
  /** For every training. */
  readonly settings?: Settings
}

export interface StudyPlan {
  readonly folder: string
  readonly jobs: readonly Job[]
  /** The jobs whose outputs do not exist yet. */
  readonly due: readonly Job[]
  /** Roughly how long those would take on one core of this machine. */
  readonly seconds: () => Promise<number>
  /** Makes the folder and its index, for a scheduler to fill. `runStudy` does this itself. */
  readonly prepare: () => Promise<void>
}

const backbonesOf = async (
  dataset: Dataset,
  { init, profile = 'quick' }: StudyOptions,
): Promise<readonly BackboneRecipe[]> => {
  if (dataset.kind === 'features')
    return init === undefined ? [] : fail('NoPictures', 'a backbone is given, but these data are features')
  if (init === undefined) return PROFILES[profile].backbones
  const { backbone, preprocessing } = trainableEncoderOf(await loadModel(init))
  return [{ backbone: backbone.name, size: preprocessing.size, settings: { widths: backbone.widths.join() } }]
}

const factsOf = ({ data, split, init, backbones, profile, part, seeds, episodes, settings }: Design): string[] => {
  const named = ({ path, sha256 }: Source): string => `${basename(path)} (sha256 ${sha256.slice(0, 12)})`
  const backbone =
    backbones.length === 0 ? 'the given features' : init ? named(init) : `a ${backbones[0].backbone} pre-trained here`
  const trained = profile.joint && backbones.length > 0 ? 'Backbone and head are' : 'Heads alone are'
  return [
    `${named(data)}, split ${named(split)}: ${episodes} episodes of the ${part} classes.`,
    `${trained} trained from ${backbone}, for ${settings.epochs ?? profile.epochs} epochs, with ${seeds} seed${seeds > 1 ? 's' : ''}.`,
    profile.footing === 'equal'
      ? 'Every row has the same features, centred on the training classes and normalised, and every head the same search.'
      : 'Each method keeps its own optimiser, rate and rule of selection, so the rows are not on equal terms.',
  ]
}

const rowOf = ({ name, label }: Row): Row => ({ name, label })

/** The rows that were asked for, and the settings that the caller's own methods read. */
const comparisonOf = async (asked?: readonly string[]): Promise<readonly [Line[], Schema]> => {
  const labels = COMPARISON.map(({ label }) => label)
  if (asked?.length === 0 || asked?.some((name) => !labels.includes(name) && !isModulePath(name)))
    fail('UnknownMethod', `a study's rows are ${labels.join(', ')}, or the path of a module`)
  const lines = COMPARISON.filter(({ label }) => asked?.includes(label) ?? true)
  const schema = {}
  for (const path of new Set(asked?.filter(isModulePath))) {
    const { name, settings } = await methodFrom(path)
    if (!/^[^=@,]+$/.test(name) || lines.some(({ label }) => label === name))
      fail('RepeatedMethod', `the method in ${path} needs a name that no other row has, without =, @ or a comma`)
    lines.push(baseline(name, await sourceOf(resolve(path))))
    Object.assign(schema, settings?.())
  }
  return [lines, schema]
}

const STUDY_OPTIONS = {
  profile: choice('quick', PROFILE_NAMES),
  footing: choice(undefined, FOOTINGS),
  seeds: whole(1, 1),
}

/** The jobs of the paper's comparison on one data set. Wrong settings and too little data are refused here. */
export const planStudy = async (path: string, options: StudyOptions, opened?: Dataset): Promise<StudyPlan> => {
  const { profile = 'quick', part = 'test', seeds = 1, episodes = PAPER_PROTOCOL.episodes, settings = {} } = options
  checkSetting(STUDY_OPTIONS, 'profile', profile)
  checkSetting(STUDY_OPTIONS, 'seeds', seeds)
  if (options.footing !== undefined) checkSetting(STUDY_OPTIONS, 'footing', options.footing)
  const [comparison, ownSettings] = await comparisonOf(options.methods)
  for (const [field, value] of Object.entries(settings)) {
    if (['shots', 'seed'].includes(field))
      fail('BadSetting', `a study sets ${field} itself: it measures 1 and 5 shots, and counts its own seeds`, {
        field,
      })
    checkSetting({ ...builtInSettings(), ...ownSettings, ...TRAINER_SETTINGS }, field, value)
  }
  const split = await loadSplit(options.split)
  const dataset = namedAs(opened ?? (await openDataset(path, options)), split)
  const [protocol, pool] = [parseSettings(TRAINER_SETTINGS, settings), classPool(dataset, split, part)]
  within(`the split's ${part} classes`, () => checkTrial({ catalogue: dataset, pool, protocol, seed: 0, episodes }))
  const plan = planOf(dataset, split, protocol)
  validationEpisodes(plan, protocol, [protocol.shots], 1)

  const [folder, backbones] = [resolve(options.out), await backbonesOf(dataset, options)]
  const { footing = PROFILES[profile].footing } = options
  if (footing === 'equal' && PROFILES[profile].joint && backbones.length > 0)
    fail('BadOptions', `an equal footing needs frozen features, and the profile ${profile} trains the backbone`)
  const design: Design = {
    ...{ folder, backbones, profile: { ...PROFILES[profile], footing }, part, seeds, episodes, settings },
    data: { path: resolve(path), sha256: await datasetHash(dataset) },
    reading: options,
    split: await sourceOf(resolve(options.split)),
    init: options.init === undefined ? undefined : await sourceOf(resolve(modelPath(options.init))),
    pictures: { all: dataset.labels.length, training: plan.training.items.length },
  }
  const { tables, swept } = experimentsOf(options.experiments ?? USUAL_EXPERIMENTS, comparison, backbones)
  const jobs = jobsOf(design, [...comparison, ...tables.flatMap(({ groups }) => groups.flat()), ...swept])
  const due = jobs.filter((job) => !existsSync(job.path))
  const index: StudyFile = {
    format: STUDY_FORMAT,
    facts: factsOf(design),
    comparison: comparison.map(rowOf),
    reference: (comparison.find(({ label }) => label === REFERENCE) ?? comparison[0]).label,
    sections: tables.map((table) => ({ ...table, groups: table.groups.map((lines) => lines.map(rowOf)) })),
    pictures: dataset.kind === 'images' ? design.data.path : undefined,
    evaluations: jobs.filter(({ stage }) => stage === 'evaluations').map(({ file }) => file),
    logs: jobsOf({ ...design, seeds: 1 }, comparison)
      .filter(({ stage }) => stage === 'backbones' || stage === 'models')
      .map(({ name, file }) => ({ name, file: `${file}.log.jsonl` })),
  }
  const width = dataset.kind === 'features' ? dataset.features.shape[1] : mainWidth(backbones[0])
  return {
    ...{ folder, jobs, due },
    seconds: () => coreSeconds(due, width, itemsOfPool(dataset, pool).length),
    prepare: async () => {
      for (const stage of new Set(jobs.map((job) => job.stage))) await makeFolder(join(folder, stage))
      await writeAtomically(join(folder, STUDY_FILE), JSON.stringify(index, null, 2))
    },
  }
}

/** Runs the jobs that are due, then writes `report.html`, `tables.md`, `tables.tex` and `figures` in the study's folder. */
export const runStudy = async (
  { folder, due, prepare }: StudyPlan,
  { threads = availableParallelism(), ...watch }: StudyWatch & { readonly threads?: number } = {},
): Promise<{ readonly tables: string; readonly failed: readonly Job[] }> => {
  await prepare()
  const failed = await runJobs(due, threads, watch)
  const [out, markdown, latex, svg] = ['report.html', 'tables.md', 'tables.tex', 'figures'].map((name) =>
    join(folder, name),
  )
  return { tables: await writeReport([folder], { ...watch, out, markdown, latex, svg }), failed }
}
