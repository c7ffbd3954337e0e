// Trains backbone and head here and in port.py, from the same weights on the same episodes, and compares the two.
//   npx tsx bench/pytorch/compare.ts PICTURES SPLIT BACKBONE [steps|curves]
// BACKBONE is a pre-trained ResNet-12. PYTHON names a Python with torch, safetensors and scikit-learn.
import { execFileSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { chunksOf, largest, meanOf, range, type Named } from '../../lib/core/collections.js'
import type { ImageSet } from '../../lib/core/dataset.js'
import { compactEpisodes } from '../../lib/core/episode.js'
import type { Method, Training } from '../../lib/core/method.js'
import type { Model, Preprocessing, Settings } from '../../lib/core/model.js'
import type { Key } from '../../lib/core/random.js'
import { parseSettings } from '../../lib/core/settings.js'
import type { Tensor } from '../../lib/core/tensor.js'
import { methodNamed } from '../../lib/lab/baselines/methods.js'
import type { Checkpoint } from '../../lib/lab/training/checkpoint.js'
import { trainingEpisodes } from '../../lib/lab/training/episodic.js'
import type { EpochRecord } from '../../lib/lab/training/loop.js'
import { planOf, validationEpisodes } from '../../lib/lab/training/plan.js'
import { settingsFor, type Recipe } from '../../lib/lab/training/recipe.js'
import type { Run } from '../../lib/lab/training/run.js'
import { TRAINER_SETTINGS } from '../../lib/lab/training/settings.js'
import { trainOnThreads } from '../../lib/lab/training/train-model.js'
import { decodeSafetensors, encodeSafetensors } from '../../lib/models/safetensors.js'
import { openDataset } from '../../lib/node/data/dataset.js'
import { loadSplit } from '../../lib/node/data/split.js'
import { loadModel } from '../../lib/node/model.js'
import { enableRelaxedSimd } from '../../lib/node/relaxed-simd.js'

/** FEAT is the control. The two readings of MET are validated by Eq. 9, so that ε plays no part. */
const ARMS: Named<Pick<Recipe, 'preset'> & { readonly method: string }> = {
  feat: { method: 'feat' },
  paper: { method: 'met-snatcher', preset: 'paper' },
  authors: { method: 'met-snatcher', preset: 'authors' },
}

const SHARED = { queries: 5, dropRate: 0, itemsPerClass: 20, validationRoles: 'any', select: 'both' }
const ADAM = { optimiser: 'adam', rate: 1e-4, headRate: 1e-3, weightDecay: 0 }

/** `steps` keeps each arm's own optimiser, and has no dropout. In `curves` each side draws dropout of its own. */
const MODES: Named<Settings> = {
  steps: { ...SHARED, epochs: 1, episodes: 10, validationEpisodes: 20 },
  curves: { ...SHARED, ...ADAM, epochs: 3, episodes: 100, validationEpisodes: 100 },
}

enableRelaxedSimd()
const [pictures, splitFile, backbone, only] = process.argv.slice(2)
const [dataset, split] = [(await openDataset(pictures)) as ImageSet, await loadSplit(splitFile)]
const init = await loadModel(backbone)
const preprocessing = init.preprocessing as Preprocessing

interface Side<Epoch> {
  readonly losses: readonly number[]
  readonly epochs: readonly Epoch[]
  readonly weights: Named<Tensor>
}

type Ours = Side<EpochRecord> & { readonly recipe: Recipe & { readonly method: Method }; readonly start: Model }

const runHere = async (mode: string, arm: string): Promise<Ours> => {
  const { preset, method: name } = ARMS[arm]
  const own = methodNamed(name)
  const training = own.training as Required<Training>
  const losses: number[] = []
  let start = init
  const method: Method = {
    ...own,
    training: {
      ...training,
      init: (...given) => (start = training.init(...given)),
      loss: (ops, head, table, episode, key) => {
        const terms = training.loss(ops, head, table, episode, (mode === 'curves' ? key : undefined) as Key)
        losses.push(ops.read(terms.loss).data[0])
        return terms
      },
    },
  }
  const recipe = { method, preset, init, settings: MODES[mode] }
  let checkpoint: Checkpoint = {}
  const onCheckpoint = async (latest: Checkpoint): Promise<void> => void (checkpoint = latest)
  const { history } = await trainOnThreads(dataset, recipe, { split, threads: 1, backend: 'wasm', onCheckpoint })
  return { recipe, start, losses, epochs: history, weights: checkpoint.episodes?.weights ?? {} }
}

const runInPort = async (mode: string, arm: string, { recipe, start }: Ours): Promise<Side<object>> => {
  const settings = parseSettings(TRAINER_SETTINGS, settingsFor(recipe))
  const plan = planOf(dataset, split, settings)
  const episodeAt = trainingEpisodes({ dataset, plan, settings } as Run, recipe.method.training as Training)
  const { rows, episodes } = compactEpisodes(range(settings.epochs * settings.episodes).map(episodeAt))
  const items = { training: rows.map((row) => plan.training.items[row]), validation: plan.validation.items }
  const validation = validationEpisodes(plan, settings, [1, settings.shots])
  const job = {
    arm,
    dropout: mode === 'curves',
    preprocessing,
    settings: { ...start.settings, ...settings },
    training: episodes,
    validation,
  }
  const folder = mkdtempSync(join(tmpdir(), 'met-port-'))
  try {
    const tensors = Object.fromEntries(Object.entries(start.weights).filter(([name]) => name !== 'fc.weight'))
    writeFileSync(join(folder, 'start.safetensors'), encodeSafetensors({ tensors, metadata: {} }))
    writeFileSync(join(folder, 'job.json'), JSON.stringify(job))
    for (const [name, used] of Object.entries(items))
      writeFileSync(join(folder, `${name}.bytes`), await dataset.pixels(used, preprocessing))
    const script = fileURLToPath(new URL('port.py', import.meta.url))
    execFileSync(process.env.PYTHON ?? 'python3', [script, folder], { stdio: 'inherit' })
    const figures = JSON.parse(readFileSync(join(folder, 'port.json'), 'utf8')) as Side<object>
    return { ...figures, weights: decodeSafetensors(readFileSync(join(folder, 'port.safetensors'))).tensors }
  } finally {
    rmSync(folder, { recursive: true })
  }
}

const distance = (a: Named<Tensor>, b: Named<Tensor>, names: readonly string[]): number => {
  const differences = names.flatMap((name) => Array.from(a[name].data, (x, at) => x - b[name].data[at]))
  return Math.sqrt(differences.reduce((sum, x) => sum + x * x, 0))
}

const PARTS = { backbone: /^encoder\.(?!.*running)/, statistics: /running/, head: /^slf_attn/ }

const runs = (only ? [only] : Object.keys(MODES)).flatMap((mode) => Object.keys(ARMS).map((arm) => [mode, arm]))

for (const [mode, arm] of runs) {
  const ours = await runHere(mode, arm)
  const port = await runInPort(mode, arm, ours)
  // How far apart the two sides end, as a share of how far the port has moved.
  const apart = Object.entries(PARTS).map(([part, pattern]) => {
    const names = Object.keys(port.weights).filter((name) => pattern.test(name))
    return [part, distance(ours.weights, port.weights, names) / distance(ours.start.weights, port.weights, names)]
  })
  const portLosses = [undefined, ...chunksOf(port.losses, Number(MODES[mode].episodes)).map(meanOf)]
  const epochs = ours.epochs.map(({ epoch, terms: { loss }, accuracy, auroc }) => ({
    epoch,
    ours: { loss, accuracy, auroc },
    port: { loss: portLosses[epoch], ...port.epochs[epoch] },
  }))
  const lossError = largest(ours.losses.map((loss, step) => Math.abs(loss / port.losses[step] - 1)))
  console.log(JSON.stringify({ mode, arm, lossError, weightsApart: Object.fromEntries(apart), epochs }))
}
