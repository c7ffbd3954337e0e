// What the paper's tables and figures need, as trainings and the methods that are read from them.
import { PRESET_NAMES, type PresetName, type Settings } from '../../core/model.js'
import { PAPER_EPSILON } from '../../equations/presets.js'
import type { Source } from '../evaluation/record.js'
import { baselines } from '../baselines/methods.js'
import type { Row, Section } from '../report/findings.js'
import type { Lineup } from '../evaluation/entrants.js'
import type { BackboneRecipe } from './profiles.js'

/** One way to train a model. Lines that ask for equal ones share the model. */
export interface ModelRecipe {
  readonly method: string
  /** The module that holds the method, if it is not built in. */
  readonly module?: Source
  readonly preset?: PresetName
  readonly settings?: Settings
  /** The main backbone, unless given. */
  readonly backbone?: BackboneRecipe
}

/** A row of a table, with how its figures are made. */
export interface Line extends Row {
  readonly method: string
  readonly trained: ModelRecipe
  readonly roles?: 'any'
  /** Settings for the evaluation alone. The user's replace them. */
  readonly given?: Settings
  readonly sweep?: Lineup['sweep']
}

export interface Experiment extends Section {
  readonly groups: readonly (readonly Line[])[]
}

export const EXPERIMENT_NAMES = ['ablation', 'backbones', 'roles', 'sweeps', 'diagnosis'] as const
export type ExperimentName = (typeof EXPERIMENT_NAMES)[number]

export const USUAL_EXPERIMENTS = EXPERIMENT_NAMES.filter((name) => name !== 'diagnosis')

export const baseline = (method: string, module?: Source): Line => ({
  name: method,
  label: method,
  method,
  trained: { method, module },
})

const met = (preset: PresetName): Line => ({
  name: `MET ${preset}`,
  label: preset,
  method: 'met',
  trained: { method: 'met', preset },
})

/** The line under another name, with some of how it is made changed. */
const varied = (line: Line, name: string, settings: Settings = {}, rest: Partial<Line> = {}): Line => ({
  ...line,
  name: `${line.name}: ${name}`,
  label: `${line.label} ${name}`.replace(/[=@,]/g, ''),
  trained: { ...line.trained, settings: { ...line.trained.settings, ...settings } },
  ...rest,
})

export const REFERENCE = 'practical'

/** The paper's Tables 1, 6 and 7. */
export const COMPARISON: readonly Line[] = [
  ...baselines.map(({ name }) => baseline(name)),
  ...PRESET_NAMES.map(met),
  { ...baseline('met-transductive'), name: 'MET practical, transductive' },
]

/** `practical` has the diagnosis instead, since its score need not use Eq. 9 or 14. */
const ablation = (presets: readonly Line[]): Experiment => ({
  title: 'Ablation',
  note: "The paper's Table 3. Δ is the row less the one above it. Eq. 9 is SnaTCHer's score; Algorithm 2 adds the EVR.",
  paired: true,
  groups: presets.map((line) => [
    varied(line, 'untrained, Eq. 9', { epochs: 0 }, { method: 'met-snatcher' }),
    varied(line, 'cross-entropy, Eq. 9', { loss: 'cross-entropy' }, { method: 'met-snatcher' }),
    varied(line, 'evidential loss, Eq. 9', {}, { method: 'met-snatcher' }),
    varied(line, 'evidential loss, Algorithm 2', {}, { method: 'met-algorithm', given: { epsilon: PAPER_EPSILON } }),
    varied(line, 'Algorithm 2, ε validated', { epsilonRule: 'validated' }, { method: 'met-algorithm' }),
  ]),
})

const byBackbone = (lines: readonly Line[], backbones: readonly BackboneRecipe[]): Experiment => ({
  title: 'By backbone',
  note: "The paper's Table 2a. Δ is the row less the one above it.",
  paired: true,
  groups: lines.map((line) =>
    backbones.map((backbone) => varied(line, backbone.backbone, {}, { trained: { ...line.trained, backbone } })),
  ),
})

const byRoles = (lines: readonly Line[]): Experiment => ({
  title: 'Fixed roles against the standard split',
  note: "The paper's Table 2b. In the standard split any class may be known or unknown, in training and in testing.",
  paired: false,
  groups: lines.map((line) => [
    { ...line, name: `${line.name}: fixed roles` },
    varied(line, 'standard split', line.method === 'met' && line.label !== REFERENCE ? { opponents: 'fresh' } : {}, {
      roles: 'any',
    }),
  ]),
})

const EPSILONS = [1, 10, 100, 500, 5000, 50_000, 500_000]
const LAMBDAS = [0, 0.1, 1, 10]

/** The paper's Figures 9 and 10. Each λ is a training of its own, and a sweep of one value puts it on the curve. */
const sweeps = (presets: readonly Line[]): Line[] =>
  presets.flatMap((line) => [
    { ...line, method: 'met-algorithm', sweep: { name: 'epsilon', values: EPSILONS } },
    ...LAMBDAS.map((lambda) => ({
      ...line,
      trained: { ...line.trained, settings: { lambda } },
      sweep: { name: 'lambda', values: [lambda] },
    })),
  ])

const CHANGES: Readonly<Record<string, Settings>> = {
  'no episodes': { epochs: 0 },
  'no whitening': { whitening: 0 },
  'no background': { backgroundRows: 0 },
  'no smoothing': { smoothing: 0 },
  'evidence 1 / d': { learnedEvidence: false },
  'vacuity alone': { setWeight: 0 },
  'fixed opponents': { opponents: 'fixed' },
  'λ of 0': { lambda: 0 },
  'λ of 1': { lambda: 1 },
  'λ annealed to 1': { lambda: 1, annealEpochs: 3 },
}

const diagnosis = (): Experiment => {
  const changed = (name: string, settings?: Settings): Line =>
    varied(met('practical'), name, settings, { roles: 'any' })
  const unchanged = changed('as it is')
  return {
    title: 'One change at a time',
    note: 'Any class may be known or unknown. Δ is the row less the first.',
    paired: true,
    against: unchanged.label,
    groups: [[unchanged, ...Object.entries(CHANGES).map(([name, settings]) => changed(name, settings))]],
  }
}

/** The tables and the sweeps of these experiments, for the lines of the comparison that were asked for. */
export const experimentsOf = (
  names: readonly ExperimentName[],
  comparison: readonly Line[],
  backbones: readonly BackboneRecipe[],
): { readonly tables: readonly Experiment[]; readonly swept: readonly Line[] } => {
  const presets = comparison.filter(({ method }) => method === 'met')
  const rivals = comparison.filter(({ method }) => ['protonet-normalised', 'snatcher', 'met'].includes(method))
  const tables = [
    names.includes('ablation') && ablation(presets.filter(({ label }) => label !== REFERENCE)),
    names.includes('backbones') && backbones.length > 1 && byBackbone(rivals, backbones),
    names.includes('roles') && byRoles(rivals),
    names.includes('diagnosis') && diagnosis(),
  ]
  return {
    tables: tables.filter((table) => table !== false).filter(({ groups }) => groups.length > 0),
    swept: names.includes('sweeps') ? sweeps(presets) : [],
  }
}
