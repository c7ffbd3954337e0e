// Turns the lines of a study into `met` commands.
import { join } from 'node:path'
import { mapNamed, range, type Named } from '../../core/collections.js'
import type { DataOptions, Part } from '../../core/dataset.js'
import type { Settings } from '../../core/model.js'
import type { Source } from '../evaluation/record.js'
import { sha256 } from '../../node/files.js'
import { TRAINER_SETTINGS } from '../training/settings.js'
import { CANDIDATES } from '../training/tune.js'
import type { Line, ModelRecipe } from './experiments.js'
import type { BackboneRecipe, Profile } from './profiles.js'

/** A job needs only the outputs of earlier stages. */
export const STAGES = ['backbones', 'features', 'models', 'evaluations'] as const
export type StudyStage = (typeof STAGES)[number]

/** One command. Its `sha256` is of all that decides the contents of its output. */
export interface Job extends Source {
  readonly stage: StudyStage
  readonly name: string
  /** The output's name within the study's folder. It holds the hash, so a job whose inputs change is done afresh. */
  readonly file: string
  readonly args: readonly string[]
  readonly needs: readonly string[]
  /** For the estimate: episodes or pictures, and the backbone that they go through, if any. */
  readonly work: { readonly count: number; readonly backbone?: BackboneRecipe }
}

export interface Design {
  readonly folder: string
  readonly data: Source
  readonly reading: DataOptions
  readonly split: Source
  /** A pre-trained backbone, in place of the profile's. */
  readonly init?: Source
  /** Empty if the data are features. The first describes `init`, if there is one. */
  readonly backbones: readonly BackboneRecipe[]
  readonly pictures: { readonly all: number; readonly training: number }
  readonly profile: Profile
  readonly part: Part
  readonly seeds: number
  readonly episodes: number
  /** The user's settings, for every training. */
  readonly settings: Settings
}

const OUTPUTS: Readonly<Record<StudyStage, readonly [command: string, extension: string]>> = {
  backbones: ['train', 'safetensors'],
  features: ['embed', 'npz'],
  models: ['train', 'safetensors'],
  evaluations: ['evaluate', 'json'],
}

const isEqual = ({ profile }: Design): boolean => profile.footing === 'equal'

type Inputs = { readonly data: Source } & Named<Source | undefined>

const readingFlags = ({ labelColumn, ignoreColumns, skipBad }: DataOptions): string[] => [
  ...(labelColumn === undefined ? [] : [`--label-column=${labelColumn}`]),
  ...(ignoreColumns === undefined ? [] : [`--ignore-columns=${ignoreColumns.join()}`]),
  ...(skipBad ? ['--skip-bad'] : []),
]

/** What a job is made from. A `module` is named among its flags, and is here for its hash. */
interface Order extends Pick<Job, 'name' | 'work'> {
  readonly inputs: Inputs
  readonly flags: readonly string[]
  readonly module?: Source
}

const jobOf = (design: Design, stage: StudyStage, { name, inputs, flags: own, work, module }: Order): Job => {
  const [usual, extension] = OUTPUTS[stage]
  const command = stage === 'models' && isEqual(design) ? 'tune' : usual
  const flags = inputs.data === design.data ? [...own, ...readingFlags(design.reading)] : own
  const hash = sha256(JSON.stringify([stage, mapNamed({ ...inputs, module }, (input) => input?.sha256), flags]))
  const file = `${stage}/${name.replace(/\W+/g, '-')}-${hash.slice(0, 10)}.${extension}`
  const path = join(design.folder, file)
  const { data, ...named } = inputs
  const files = Object.entries(named).flatMap(([flag, input]) => (input ? [`--${flag}`, input.path] : []))
  const needs = Object.values(inputs).flatMap((input) => (input && 'stage' in input ? [(input as Job).path] : []))
  const args = [command, data.path, ...files, ...flags, '--out', path]
  return { stage, name, file, path, sha256: hash, needs, work, args }
}

const setFlags = (settings: Settings): string[] =>
  Object.entries(settings).flatMap(([name, value]) => ['--set', `${name}=${value}`])

/** The protocol of `met evaluate`, which validation during training follows too. */
const protocolFlags = (settings: Settings): string[] =>
  Object.entries({ ways: '--ways', unknownWays: '--unknown-ways', queries: '--queries' }).flatMap(([name, flag]) =>
    name in settings ? [flag, String(settings[name])] : [],
  )

const pretrainingOf = (design: Design, recipe: BackboneRecipe): Job => {
  const { data, split, pictures } = design
  const settings: Settings = { backbone: recipe.backbone, ...recipe.settings, ...design.settings }
  const flags = ['--method', 'none', '--image-size', String(recipe.size), ...setFlags(settings)]
  const work = { count: pictures.training * Number(settings.pretrainEpochs), backbone: recipe }
  return jobOf(design, 'backbones', { name: recipe.backbone, inputs: { data, split }, flags, work })
}

/** What a method is trained from, and the jobs that make it. */
const inputsOf = (design: Design, recipe?: BackboneRecipe): { inputs: Inputs; jobs: Job[] } => {
  const { data, init, profile, pictures } = design
  if (recipe === undefined) return { inputs: { data }, jobs: [] }
  const jobs = init ? [] : [pretrainingOf(design, recipe)]
  const model = init ?? jobs[0]
  if (profile.joint) return { inputs: { data, init: model }, jobs }
  const work = { count: pictures.all, backbone: recipe }
  const features = jobOf(design, 'features', { name: recipe.backbone, inputs: { data, model }, flags: [], work })
  return { inputs: { data: features }, jobs: [...jobs, features] }
}

/** The published ε suits one backbone, so on an equal footing it is searched as other methods' constants are. */
const footingOf = (design: Design, { preset }: ModelRecipe): Settings =>
  isEqual(design) && (preset === 'paper' || preset === 'authors') ? { epsilonRule: 'validated' } : {}

/** What the footing gives anyway is left out, so that equal trainings have one name. */
const nameOf = ({ method, preset, settings = {} }: ModelRecipe, footing: Settings): string =>
  [preset ?? method, ...Object.entries(settings).filter(([name, value]) => value !== footing[name])].flat().join(' ')

const jobsOfLine = (design: Design, line: Line, shots: readonly number[], seed: number): Job[] => {
  const { split, profile, part, episodes } = design
  const { trained, sweep, roles = 'fixed', given = {} } = line
  const { module } = trained
  const [footing, prepared] = [footingOf(design, trained), isEqual(design) ? ['--normalise'] : []]
  const recipe = trained.backbone ?? design.backbones.at(0)
  const backbone = profile.joint ? recipe : undefined
  const { inputs, jobs } = inputsOf(design, recipe)

  const own = { shots: Math.max(...shots), seed, pretrainEpochs: 0, ...trained.settings }
  const { epochs, validationRoles } = profile
  const settings: Settings = { epochs, validationRoles, ...footing, ...design.settings, ...own }
  const preset = trained.preset ? ['--preset', trained.preset] : []
  const steps = Number(settings.epochs) * Number(settings.episodes ?? TRAINER_SETTINGS.episodes.default)
  const model = jobOf(design, 'models', {
    name: nameOf(trained, footing),
    inputs: { ...inputs, split },
    flags: ['--method', module?.path ?? trained.method, ...preset, ...prepared, ...setFlags(settings)],
    work: { count: steps * (isEqual(design) ? CANDIDATES.length : 1), backbone },
    module,
  })

  const flags = [
    ...['--method', `${line.label}=${module?.path ?? line.method}`, '--part', part, '--roles', roles, ...prepared],
    ...setFlags(mapNamed(given, (value, name) => design.settings[name] ?? value)),
    ...['--shots', shots.join(), '--episodes', String(episodes), ...protocolFlags(settings)],
    ...(sweep ? ['--sweep', `${sweep.name}=${sweep.values.join()}`] : []),
  ]
  const work = { count: episodes * shots.length * (sweep?.values.length ?? 1), backbone }
  const evaluation = { name: line.label, inputs: { data: inputs.data, split, model }, flags, work }
  return [...jobs, model, jobOf(design, 'evaluations', evaluation)]
}

/** Every job that the lines need, each once. */
export const jobsOf = (design: Design, lines: readonly Line[]): Job[] => {
  const jobs = range(design.seeds).flatMap((seed) =>
    lines.flatMap((line) => design.profile.shots.flatMap((shots) => jobsOfLine(design, line, shots, seed))),
  )
  return [...new Map(jobs.map((job) => [job.path, job])).values()]
}
