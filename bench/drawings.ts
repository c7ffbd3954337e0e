// How the way of capturing a drawing changes what `characters` and `drawings` decide, on Omniglot's validation alphabets.
//   npx tsx bench/drawings.ts OMNIGLOT
import { formatTable } from '../lib/cli/terminal.js'
import { meanOf, range } from '../lib/core/collections.js'
import { keyOf, shuffled, split } from '../lib/core/random.js'
import { toRows } from '../lib/core/tensor.js'
import { itemsByClass } from '../lib/data/catalogue.js'
import { classifyMany, enrol, unwrap, wasm, type Model } from '../lib/entries/index.js'
import { loadModel, loadSplit, openDataset, readPicture } from '../lib/entries/node.js'
import { embed, encoderOf, standardise } from '../lib/vision/backbones/embed.js'
import { preparePicture, type Picture } from '../lib/vision/pictures/prepare.js'
import { EXACT_CAPTURES, ROUGH_CAPTURES } from './captures.js'

const [CHARACTERS, DRAWINGS, WAYS, SHOTS, TASKS] = [10, 8, 5, 5, 8]

/** For each alphabet, for each character, something for each drawing. */
type Alphabets<A> = readonly (readonly (readonly A[])[])[]

const readAlphabets = async (folder: string): Promise<Alphabets<Picture>> => {
  const dataset = unwrap(await openDataset(folder))
  const entries = unwrap(await loadSplit('examples/splits/omniglot.csv')).filter(({ part }) => part === 'val')
  const byClass = itemsByClass(dataset)
  const read = ({ name }: { name: string }): Promise<Picture[]> =>
    Promise.all(
      byClass[dataset.classes.indexOf(name)]
        .slice(0, DRAWINGS)
        .map((item) => readPicture(dataset.names[item]).then(unwrap)),
    )
  return Promise.all(
    [...new Set(entries.map(({ group }) => group))].map((alphabet) =>
      Promise.all(
        entries
          .filter(({ group }) => group === alphabet)
          .slice(0, CHARACTERS)
          .map(read),
      ),
    ),
  )
}

/** Embeds without the classifier's checks of the pixels, to show what those checks warn of. */
const featuresOf = async (model: Model, pictures: readonly Picture[]): Promise<number[][]> => {
  const encoder = encoderOf(model)
  const pixels = Buffer.concat(pictures.map((picture) => preparePicture(picture, encoder.preprocessing)))
  return toRows(await embed(wasm, encoder, standardise(pixels, encoder.preprocessing)))
}

/** The percentages of known queries that get their own label, and of strangers that get none. */
const ratesOf = async (model: Model, examples: Alphabets<number[]>, queries: Alphabets<number[]>): Promise<string> => {
  const [right, rejected]: number[][] = [[], []]
  for (const alphabet of range(examples.length)) {
    for (const task of range(TASKS)) {
      const known = shuffled(split(keyOf(0), alphabet, task), range(CHARACTERS)).slice(0, WAYS)
      const shots = Object.fromEntries(known.map((n) => [n, examples[alphabet][n].slice(0, SHOTS)]))
      const classifier = unwrap(await enrol(shots, { model }))
      for (const [n, drawings] of queries[alphabet].entries()) {
        for (const { label } of unwrap(await classifyMany(classifier, drawings.slice(SHOTS)))) {
          if (known.includes(n)) right.push(Number(label === String(n)))
          else rejected.push(Number(label === null))
        }
      }
    }
  }
  return [right, rejected].map((hits) => (100 * meanOf(hits)).toFixed(0)).join(' / ')
}

const alphabets = await readAlphabets(process.argv[2])
const models = [unwrap(await loadModel('characters')), unwrap(await loadModel('drawings'))]
const rows: string[][] = []
let clean: Alphabets<number[]> | undefined
for (const [name, capture] of Object.entries({
  clean: (picture: Picture) => picture,
  ...EXACT_CAPTURES,
  ...ROUGH_CAPTURES,
})) {
  const captured = alphabets.map((characters) => characters.map((pictures) => pictures.map(capture)))
  const [plain, framed] = await Promise.all(
    models.map((model) =>
      Promise.all(captured.map((characters) => Promise.all(characters.map((pictures) => featuresOf(model, pictures))))),
    ),
  )
  clean ??= framed
  const forCharacters = await ratesOf(models[0], plain, plain).catch(() => 'refused')
  rows.push([name, forCharacters, await ratesOf(models[1], framed, framed), await ratesOf(models[1], clean, framed)])
}
console.log('Percent of known queries labelled rightly / of strangers rejected\n')
console.log(formatTable(['capture', 'characters', 'drawings', 'drawings, enrolled clean'], rows))
