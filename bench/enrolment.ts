// How well enrolled classifiers decide on Omniglot's unseen alphabets. A classifier takes some characters of one
// alphabet; their other drawings are its known queries, and the alphabet's other characters are its strangers.
//   npm run bench:enrolment -- OMNIGLOT SPLIT.csv [--part val] [--model MODEL] [--tasks 8x5,8x1] [--draws 10]
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { meanOf, range } from '../lib/core/collections.js'
import type { Part } from '../lib/core/dataset.js'
import { keyOf, shuffled, split } from '../lib/core/random.js'
import { rowOf, type Floats } from '../lib/core/tensor.js'
import { itemsByClass } from '../lib/data/catalogue.js'
import { formatTable } from '../lib/cli/terminal.js'
import { classifyMany, enrol, unwrap, wasm, type Model } from '../lib/entries/index.js'
import { embedDataset, loadModel, loadSplit, openDataset } from '../lib/entries/node.js'

/** For each character, the features of its drawings. */
export type Alphabet = readonly (readonly Floats[])[]

export const embedAlphabets = async (
  folder: string,
  splitFile: string,
  part: Part,
  model: Model,
): Promise<Alphabet[]> => {
  const dataset = unwrap(await openDataset(folder))
  const entries = unwrap(await loadSplit(splitFile)).filter((entry) => entry.part === part)
  const byClass = itemsByClass(dataset)
  const alphabets: Alphabet[] = []
  for (const group of new Set(entries.map((entry) => entry.group))) {
    const characters = entries
      .filter((entry) => entry.group === group)
      .map(({ name }) => byClass[dataset.classes.indexOf(name)])
    const { features } = unwrap(await embedDataset(dataset, characters.flat(), model, { engine: wasm, threads: 1 }))
    let row = 0
    alphabets.push(characters.map((drawings) => drawings.map(() => rowOf(features, row++))))
  }
  return alphabets
}

export interface Rates {
  readonly source: string
  /** Percentages: of known queries given any label, of those given the right one, and of strangers rejected. */
  readonly kept: number
  readonly right: number
  readonly rejected: number
}

const percentOf = (hits: readonly boolean[]): number => 100 * meanOf(hits.map(Number))

/** The mean over all alphabets of `draws` seeded classifiers each, asked to keep 95%. */
export const enrolmentRates = async (
  alphabets: readonly Alphabet[],
  model: Model,
  { ways, shots, draws }: Readonly<Record<'ways' | 'shots' | 'draws', number>>,
): Promise<Rates> => {
  const results: Rates[] = []
  for (const [index, alphabet] of alphabets.entries()) {
    for (const draw of range(draws)) {
      const key = split(keyOf(0), index, draw)
      const characters = shuffled(key, alphabet).map((drawings, n) => shuffled(split(key, n), drawings))
      const chosen = characters.slice(0, ways)
      const classifier = unwrap(
        await enrol(
          chosen.map((drawings, n) => [`${n}`, drawings.slice(0, shots)] as const),
          { model },
        ),
      )
      const truth = chosen.flatMap((drawings, n) => drawings.slice(shots).map(() => `${n}`))
      const known = unwrap(
        await classifyMany(
          classifier,
          chosen.flatMap((drawings) => drawings.slice(shots)),
        ),
      )
      const strangers = unwrap(await classifyMany(classifier, characters.slice(ways).flat()))
      results.push({
        source: classifier.threshold.source,
        kept: percentOf(known.map(({ label }) => label !== null)),
        right: percentOf(known.map(({ label }, at) => label === truth[at])),
        rejected: percentOf(strangers.map(({ label }) => label === null)),
      })
    }
  }
  const mean = (rate: 'kept' | 'right' | 'rejected'): number => meanOf(results.map((result) => result[rate]))
  const sources = [...new Set(results.map(({ source }) => source))].join(', ')
  return { source: sources, kept: mean('kept'), right: mean('right'), rejected: mean('rejected') }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const text = (value: string): { type: 'string'; default: string } => ({ type: 'string', default: value })
  const { positionals, values } = parseArgs({
    allowPositionals: true,
    options: { part: text('test'), model: text('characters'), tasks: text('8x5,8x3,3x3,8x1'), draws: text('10') },
  })
  if (positionals.length !== 2) throw new Error('give the Omniglot folder and its split file')
  const model = unwrap(await loadModel(values.model))
  const alphabets = await embedAlphabets(positionals[0], positionals[1], values.part as Part, model)
  const rows: string[][] = []
  for (const [ways, shots] of values.tasks.split(',').map((task) => task.split('x').map(Number))) {
    const { source, kept, right, rejected } = await enrolmentRates(alphabets, model, {
      ways,
      shots,
      draws: Number(values.draws),
    })
    rows.push([`${ways}`, `${shots}`, source, ...[kept, right, rejected].map((rate) => rate.toFixed(1))])
  }
  console.log(
    `${values.model}: ${alphabets.length} ${values.part} alphabets, ${values.draws} classifiers each; percent`,
  )
  console.log(
    formatTable(['classes', 'shots', 'threshold', 'known kept', 'labelled rightly', 'strangers rejected'], rows),
  )
}
