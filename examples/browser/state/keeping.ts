// Keeps the work in the browser. A change is a function, which is applied to what is stored at the moment of saving,
// so tabs that work at once lose nothing of each other's.
import { batch, computed, signal } from '@preact/signals'
import { delMany, entries, keys, promisifyRequest } from 'idb-keyval'
import { emptyProject, keyOf, picturesIn, type Picture, type Project } from '../project.js'
import { modelStore, workStore } from '../storage.js'
import { fromFirstFormat, type OldHistory } from './first-format.js'
import { complain, dismiss, notice } from './notice.js'
import { resource } from './resource.js'

/** The projects on the other side of a change. */
export interface Step {
  readonly id: string
  readonly what: string
  readonly projectId: string
  readonly projects: readonly Project[]
}

export interface History {
  readonly past: readonly Step[]
  readonly projects: readonly Project[]
  readonly future: readonly Step[]
  /** The backbone that was chosen for each `modelKey`. Undo leaves it alone, since features depend on it. */
  readonly models: Readonly<Partial<Record<string, string>>>
  readonly saves: number
}

type Change = (history: History) => History
type Entry = readonly [key: string, picture: Picture]

const [KEY, OLD_KEY] = ['work', 'history']
const WARNING = 'This browser cannot keep your work: its storage is full or turned off. Export before you leave.'

const saved = signal<History>({
  past: [],
  projects: [
    emptyProject('drawings', 'Drawings'),
    emptyProject('photos', 'Photographs'),
    emptyProject('webcam', 'Webcam'),
  ],
  future: [],
  models: {},
  saves: 0,
})
const unsavedChanges = signal<readonly Change[]>([])
const unsavedPictures = signal<readonly Entry[]>([])

const replay = (changes: readonly Change[], start: History): History => changes.reduce((now, next) => next(now), start)

export const history = computed(() => replay(unsavedChanges.value, saved.value))
export const pictures = signal<ReadonlyMap<string, Picture>>(new Map())

export const revise = (change: Change): void => void (unsavedChanges.value = [...unsavedChanges.peek(), change])

export const keepPictures = (added: readonly Entry[]): void =>
  batch(() => {
    pictures.value = new Map([...pictures.peek(), ...added])
    unsavedPictures.value = [...unsavedPictures.peek(), ...added]
  })

const accept = (stored: History): void => void (stored.saves > saved.value.saves && (saved.value = stored))

const otherTabs = new BroadcastChannel('met-studio-work')
otherTabs.onmessage = ({ data: [stored, added] }: MessageEvent<[History, Entry[]]>) =>
  batch(() => {
    pictures.value = new Map([...pictures.value, ...added])
    accept(stored)
  })

const save = async (changes: readonly Change[], added: readonly Entry[]): Promise<void> => {
  const stored = await workStore('readwrite', async (store) => {
    const before = (await promisifyRequest<History | undefined>(store.get(KEY))) ?? saved.value
    const after = changes.length > 0 ? { ...replay(changes, before), saves: before.saves + 1 } : before
    if (after !== before) store.put(after, KEY)
    for (const [key, picture] of new Map(added)) store.put(picture, key)
    return promisifyRequest(store.transaction).then(() => after)
  })
  batch(() => {
    accept(stored)
    unsavedChanges.value = unsavedChanges.value.slice(changes.length)
    unsavedPictures.value = unsavedPictures.value.slice(added.length)
  })
  otherTabs.postMessage([stored, added])
  if (notice.value?.text === WARNING) dismiss()
}

const restore = async (): Promise<void> => {
  const stored = new Map(await entries<string, unknown>(workStore))
  const work = stored.get(KEY) as History | undefined
  if (work) {
    const projects = [work, ...work.past, ...work.future].flatMap((step) => step.projects)
    const used = new Set(projects.flatMap((one) => picturesIn(one).map((id) => keyOf(one.modelKey, id))))
    pictures.value = new Map([...([...stored].filter(([key]) => used.has(key)) as Entry[]), ...pictures.value])
    accept(work)
    const unusedModels = (await keys<string>(modelStore)).filter((key) => projects.every((one) => one.modelKey !== key))
    const unused = [...stored.keys()].filter((key) => key !== KEY && !used.has(key))
    await Promise.all([delMany(unused, workStore), delMany(unusedModels, modelStore)])
  } else if (stored.has(OLD_KEY)) {
    const old = fromFirstFormat(stored.get(OLD_KEY) as OldHistory)
    saved.value = old.history
    revise((same) => same)
    keepPictures([...old.pictures])
  }
}

const warn = (): void => complain(WARNING)

await restore().catch(warn)

const isUnsaved = computed(() => unsavedChanges.value.length + unsavedPictures.value.length > 0)
addEventListener('beforeunload', (event) => isUnsaved.value && event.preventDefault())

let keeping: Promise<boolean> | undefined

// What fails to be saved is tried again with the next change.
resource(() => {
  const [changes, added] = [unsavedChanges.value, unsavedPictures.value]
  if (!isUnsaved.value) return undefined
  // Otherwise a browser that is short of room may erase the storage.
  keeping ??= navigator.storage?.persist()
  return () => save(changes, added).catch(warn)
})
