// The page's use of the library. Each action turns one immutable state into the next, and the page is drawn from it.
import * as met from 'meta-evidential-transformer'
import { unwrap, type Classifier, type Engine, type Picture } from 'meta-evidential-transformer'
import { inked } from '../glyphs/ink.js'
import { drawn, KNOWN, STRANGERS } from '../glyphs/shapes.js'
import { acceptDrops, byId, decode, download, element, onFileChosen } from './dom.js'
import { createPad } from './pad.js'
import * as view from './view.js'
import type { State } from './view.js'

const withSlider = ({ classifier, threshold }: State): Classifier =>
  threshold === undefined ? classifier : unwrap(met.withThreshold(classifier, threshold))

const withPictures = async (state: State, pictures: readonly (readonly [string, Picture])[]): Promise<State> => {
  const examples = pictures.map(([label, picture]) => [label, [picture]] as const)
  const classifier = unwrap(await met.addExamples(state.classifier, examples))
  const thumbnails = new Map(state.thumbnails)
  for (const [label, picture] of pictures) {
    thumbnails.set(label, [...(thumbnails.get(label) ?? []), view.thumbnailOf(picture)])
  }
  return { classifier, thumbnails, query: state.query }
}

/** A shipped model with nothing enrolled, or with the sample glyphs if it reads characters. */
const withModel = async ({ classifier: { runtime }, query }: State, name: string): Promise<State> => {
  const response = await fetch(`models/${name}.safetensors`)
  if (!response.ok) throw new Error(`the model ${name} could not be fetched (${response.status})`)
  const model = unwrap(met.modelFromBytes(new Uint8Array(await response.arrayBuffer())))
  const empty = { classifier: unwrap(await met.enrol({}, { model, ...runtime })), thumbnails: new Map(), query }
  const samples = Object.keys(name === 'characters' ? KNOWN : {}).flatMap((label) =>
    [1, 2, 3, 4, 5].map((copy) => [label, inked(drawn(label, copy))] as const),
  )
  return withPictures(empty, samples)
}

let gpu: Engine | undefined

const withEngine = async (state: State, name: string): Promise<State> => {
  if (name === 'gpu') gpu ??= unwrap(await (await import('meta-evidential-transformer/gpu')).openGpu())
  const runtime = { ...state.classifier.runtime, engine: name === 'gpu' ? gpu : undefined }
  return { ...state, classifier: { ...state.classifier, runtime } }
}

const lowestScore = async (classifier: Classifier): Promise<number> => {
  const examples = classifier.examples.slice(0, 10).map(({ features }) => met.toRows(features)[0])
  const scores = unwrap(await met.classifyMany(classifier, examples)).map(({ score }) => score)
  return Math.min(classifier.threshold.value, ...scores)
}

const show = async (state: State): Promise<void> => {
  const { classifier, query } = state
  const answer = query && unwrap(await met.explain(withSlider(state), query))
  const { backend, engine = backend } = classifier.runtime
  byId('backend').textContent = `running on ${engine.name}`
  byId<HTMLSelectElement>('engine').value = engine === backend ? 'wasm' : 'gpu'
  view.showClasses(state, answer, classActions)
  view.showVerdict(answer)
  view.showThreshold(state, await lowestScore(classifier), answer)
  view.showEvidence(classifier.classes, answer)
  view.showAttention(classifier.classes, answer)
  view.showWarnings(classifier, answer)
}

let latest: Promise<State> = met.enrol({}).then((empty) => ({ classifier: unwrap(empty), thumbnails: new Map() }))

/** Queues an action. One that fails says why and leaves the state as it was. */
const act = (action: (state: State) => State | Promise<State>): void => {
  document.body.ariaBusy = 'true'
  const mine = latest.then(async (before) => {
    try {
      const after = await action(before)
      await show(after)
      byId('problem').hidden = true
      return after
    } catch (error) {
      Object.assign(byId('problem'), { hidden: false, textContent: (error as Error).message })
      await show(before).catch(() => undefined)
      return before
    } finally {
      document.body.ariaBusy = String(latest !== mine)
    }
  })
  latest = mine
}

const pad = createPad(byId('pad'), (query) => act((state) => ({ ...state, query })))

const classActions: view.ClassActions = {
  addDrawing: (label) =>
    act(async (state) => {
      if (state.query === undefined) throw new Error('Draw something first, or drop a picture on the pad.')
      const after = await withPictures(state, [[label, state.query]])
      pad.draw([])
      return after
    }),
  addFiles: (label, files) =>
    act(async (state) =>
      withPictures(state, await Promise.all(files.map(async (file) => [label, await decode(file)] as const))),
    ),
  remove: (label) =>
    act(async ({ classifier, thumbnails, query }) => ({
      classifier: unwrap(await met.removeClass(classifier, label)),
      thumbnails: new Map([...thumbnails].filter(([other]) => other !== label)),
      query,
    })),
}

const tryFile = (file: File): void =>
  act(async (state) => {
    pad.show(await decode(file))
    return state
  })

const save = (state: State): State => {
  download('classifier.met', met.classifierToBytes(withSlider(state)))
  return state
}

let copiesDrawn = 6

const sampleButtons = (glyphs: typeof KNOWN): HTMLElement[] =>
  Object.keys(glyphs).map((name) =>
    element(
      'button',
      { title: name, ariaLabel: `Draw a ${name}`, onclick: () => pad.draw(drawn(name, ++copiesDrawn)) },
      view.thumbnailOf(inked(glyphs[name])),
    ),
  )

const valueOf = (id: string): string => byId<HTMLInputElement>(id).value

/** Reads a control when it changes, not when its action's turn comes, by which time the page may have been redrawn. */
const onValue = (id: string, action: (state: State, value: string) => State | Promise<State>): void => {
  byId(id).oninput = () => {
    const value = valueOf(id)
    act((state) => action(state, value))
  }
}

byId('known-samples').append(...sampleButtons(KNOWN))
byId('stranger-samples').append(...sampleButtons(STRANGERS))
// A file that misses its target would replace the page.
document.ondragover = document.ondrop = (event) => event.preventDefault()
byId('clear').onclick = () => pad.draw([])
acceptDrops(byId('pad'), ([file]) => tryFile(file))
onFileChosen(byId('browse'), byId('query-file'), tryFile)
byId('new-class').onsubmit = (event) => {
  event.preventDefault()
  classActions.addDrawing(valueOf('new-label'))
  byId<HTMLFormElement>('new-class').reset()
}
onValue('threshold', (state, value) => ({ ...state, threshold: Number(value) }))
byId('refit').onclick = () => act((state) => ({ ...state, threshold: undefined }))
onValue('model', withModel)
onValue('engine', withEngine)
byId('save').onclick = () => act(save)
onFileChosen(byId('open'), byId('saved-file'), (file) =>
  act(async ({ classifier: { runtime }, query }) => ({
    classifier: unwrap(met.classifierFromBytes(new Uint8Array(await file.arrayBuffer()), runtime)),
    thumbnails: new Map(),
    query,
  })),
)

act(async (state) => {
  const loaded = await withModel(state, 'characters')
  pad.draw(drawn('star', ++copiesDrawn))
  return loaded
})
