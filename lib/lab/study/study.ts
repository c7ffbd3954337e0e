import { existsSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { basename, join, resolve } from 'node:path'
import { trainableEncoderOf } from '../../vision/backbones/embed.js'
import { mapNamed } from '../../core/collections.js'
import type { DataOptions, Dataset } from '../../core/dataset.js'
import { fail } from '../../core/failure.js'
import { quoted, within } from '../../core/messages.js'
import type { Model, Settings } from '../../core/model.js'
import { choice, whole, parseSettings, type Schema } from '../../core/settings.js'
import type { Source } from '../evaluation/record.js'
import { itemsOfPool } from '../evaluation/trial.js'
import { namedAs } from '../../data/layouts/split-folders.js'
import { STUDY_FILE, STUDY_FORMAT, type StudyFile } from '../report/results-file.js'
import { datasetHash, openDataset } from '../../node/data/dataset.js'
import { writeAtomically } from '../../node/files.js'
import { loadModel, modelPath } from '../../node/model.js'
import { loadSplit } from '../../node/data/split.js'
import type { Row } from '../report/findings.js'
import { planOf } from '../training/plan.js'
import { TRAINER_SETTINGS, widthsOf } from '../training/settings.js'
import { sourceOf } from '../evaluation/evaluate.js'
import { PAPER_PROTOCOL, trialsOf, withoutSeen } from '../evaluation/protocol.js'
import { isModulePath, methodFrom } from '../method-modules.js'
import { checkGiven } from '../baselines/methods.js'
import { wayTo } from '../paths.js'
import { makeFolder, writeReport } from '../report/write.js'
import { coreSeconds } from './estimate.js'
import { baseline, COMPARISON, experimentsOf, REFERENCE, USUAL_EXPERIMENTS } from './experiments.js'
import type { ExperimentName, Line } from './experiments.js'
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
  /** The data, if they are pictures. */
  readonly pictures?: string
  readonly jobs: readonly Job[]
  /** The jobs whose outputs do not exist yet. */
  readonly due: readonly Job[]
  /** Roughly how long those would take on one core of this machine. */
  readonly seconds: () => Promise<number>
  /** Makes the folder and its index, for a scheduler to fill. `runStudy` does this itself. */
  readonly prepare: () => Promise<void>
}

const backbonesOf = (dataset: Dataset, profile: ProfileName, init?: Model): readonly BackboneRecipe[] => {
  if (dataset.kind === 'features')
    return init === undefined ? [] : fail('TooLittleData', 'a backbone is given, but these data are features')
  if (init === undefined) return PROFILES[profile].backbones
  const { backbone, preprocessing } = trainableEncoderOf(init)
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
    fail('BadOptions', `a study's rows are ${labels.join(', ')}, or the path of a module`)
  const lines = COMPARISON.filter(({ label }) => asked?.includes(label) ?? true)
  const schema = {}
  for (const path of new Set(asked?.filter(isModulePath))) {
    const { name, settings } = await methodFrom(path)
    if (!/^[^=@,]+$/.test(name) || lines.some(({ label }) => label === name))
      fail('BadOptions', `the method in ${path} needs a name that no other row has, without =, @ or a comma`)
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

const OUTPUTS = { out: 'report.html', markdown: 'tables.md', latex: 'tables.tex', svg: 'figures' }

export const planStudy = async (path: string, options: StudyOptions, opened?: Dataset): Promise<StudyPlan> => {
  const { part = 'test', episodes = PAPER_PROTOCOL.episodes, settings = {} } = options
  const asked = { profile: options.profile, footing: options.footing, seeds: options.seeds }
  const { profile, seeds } = parseSettings(STUDY_OPTIONS, asked)
  const [comparison, ownSettings] = await comparisonOf(options.methods)
  const remedy = 'it measures 1 and 5 shots, and counts its own seeds'
  for (const field of ['shots', 'seed'])
    if (field in settings) fail('BadSetting', `a study sets ${field} itself: ${remedy}`, { field })
  checkGiven(settings, [], ownSettings, TRAINER_SETTINGS, {})
  const folder = resolve(options.out)
  const taken = Object.values(OUTPUTS).find((name) => existsSync(join(folder, name)))
  if (taken && !existsSync(join(folder, STUDY_FILE)))
    fail('Unwritable', `${options.out} is not a study's folder, and its ${taken} would be replaced: choose another`)

  const split = await loadSplit(options.split)
  const dataset = namedAs(opened ?? (await openDataset(path, options)), split)
  const init = options.init === undefined ? undefined : await loadModel(options.init)
  const protocol = parseSettings(TRAINER_SETTINGS, settings)
  // Stored features do not say which classes their backbone has seen, so the jobs could not leave those out.
  const moved = withoutSeen(split, init ? [init] : [])
  const seen = split.find((entry, at) => entry.part === part && moved[at].part !== part)
  if (seen)
    fail('WrongModel', `${options.init} has seen the ${part} class ${quoted(seen.name)}: use the split that it had`)
  const measured = { ...protocol, split, part, episodes, shots: [protocol.shots] }
  const [{ pool }] = within(`the split's ${part} classes`, () => trialsOf(dataset, measured))
  const plan = planOf(dataset, split, protocol)

  const backbones = backbonesOf(dataset, profile, init)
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
  const pictures = dataset.kind === 'images' ? design.data.path : undefined
  const index: StudyFile = {
    format: STUDY_FORMAT,
    facts: factsOf(design),
    comparison: comparison.map(rowOf),
    reference: (comparison.find(({ label }) => label === REFERENCE) ?? comparison[0]).label,
    sections: tables.map((table) => ({ ...table, groups: table.groups.map((lines) => lines.map(rowOf)) })),
    pictures: pictures && wayTo(pictures, folder),
    evaluations: jobs.filter(({ stage }) => stage === 'evaluations').map(({ file }) => file),
    logs: jobsOf({ ...design, seeds: 1 }, comparison)
      .filter(({ stage }) => stage === 'backbones' || stage === 'models')
      .map(({ name, file }) => ({ name, file: `${file}.log.jsonl` })),
  }
  const [main] = backbones
  const width = dataset.kind === 'features' ? dataset.features.shape[1] : widthsOf({ ...main, ...main.settings })[3]
  return {
    ...{ folder, pictures, jobs, due },
    seconds: () => coreSeconds(due, width, itemsOfPool(dataset, pool).length),
    prepare: async () => {
      for (const stage of new Set(jobs.map((job) => job.stage))) await makeFolder(join(folder, stage))
      await writeAtomically(join(folder, STUDY_FILE), JSON.stringify(index, null, 2))
    },
  }
}

export const runStudy = async (
  { folder, pictures, due, prepare }: StudyPlan,
  { threads = availableParallelism(), ...watch }: StudyWatch & { readonly threads?: number } = {},
): Promise<{ readonly tables: string; readonly failed: readonly Job[] }> => {
  await prepare()
  const failed = await runJobs(due, threads, watch)
  const outputs = mapNamed(OUTPUTS, (name) => join(folder, name))
  return { tables: await writeReport([folder], { ...watch, ...outputs, pictures }), failed }
}
