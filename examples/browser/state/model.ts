// The worker, and each project's model in it.
import { computed, signal, untracked, type Signal } from '@preact/signals'
import { proxy, wrap } from 'comlink'
import { keyOf, picturesIn, type Picture, type Project, type Source } from '../project.js'
import { readSettings } from '../settings.js'
import type { Service } from '../worker/index.js'
import { modelKey, project } from './history.js'
import { history, keepPictures, pictures, revise } from './keeping.js'
import { complain, dismiss } from './notice.js'
import { busyWith, resource, type Resource } from './resource.js'

export const worker = wrap<Service>(new Worker('worker.js', { type: 'module' }))

export const settings = await readSettings().catch(() => undefined)

/** The name of the GPU's engine, while that is in use. */
export const gpu = signal<string>()

export const useGpu = (isWanted: boolean): Promise<void> =>
  busyWith(async () => {
    dismiss()
    gpu.value = await worker.useGpu(isWanted)
    if (isWanted && !gpu.value) complain('This browser offers no GPU, so the processor goes on.')
  })

/** What a model makes of a picture. If the GPU fails, the processor takes over. */
export const look = (key: string, source: Source): Promise<Picture> =>
  worker.look(key, source).catch(async (error: unknown) => {
    if (gpu.value === undefined) throw error
    await useGpu(false)
    complain('The GPU failed, so the processor has taken over.')
    return worker.look(key, source)
  })

/** How far a download has come, in bytes. */
export type Download = Signal<{ readonly done: number; readonly total: number } | undefined>

export const reportTo = (download: Download): ((done: number, total: number) => void) =>
  proxy((done: number, total: number) => void (download.value = done < total ? { done, total } : undefined))

/** Features fit only the model that made them, so a project that has had any keeps its model. */
export const isBound = ({ modelKey, isFile }: Project): boolean =>
  isFile || [...pictures.value].some(([key, { features }]) => features && key.startsWith(keyOf(modelKey, '')))

const attempts = signal(0)

export const tryAgain = (): void => void attempts.value++

interface Model {
  /** Whether it waits for the user to choose a backbone. */
  readonly isUnchosen: () => boolean
  readonly download: Download
  readonly loading: Resource<{ readonly key: string; readonly name?: string }>
  readonly looking: Resource<void>
}

/** Each model loads, and works through its waiting pictures, by itself: a long download holds up no other project. */
const modelOf = (owner: Project): Model => {
  const { modelKey: key, kind } = owner
  const name = computed(() => (kind === 'drawings' ? kind : (history.value.models[key] ?? settings?.model)))
  const isUnchosen = (): boolean => name.value === undefined && !untracked(() => isBound(owner))
  const download: Download = signal()
  const loading = resource(() => {
    void attempts.value
    if (isUnchosen()) return undefined
    return async () => {
      const need = { modelKey: key, kind, name: name.value, isBound: isBound(owner) }
      return { key, name: await worker.load(need, reportTo(download)).finally(() => (download.value = undefined)) }
    }
  })
  const looking = resource(() => {
    const ids = history.value.projects.filter((one) => one.modelKey === key).flatMap(picturesIn)
    const next = ids.map((id) => keyOf(key, id)).find((at) => pictures.value.get(at)?.source)
    const loaded = loading.value.value
    if (next === undefined || loaded === undefined) return undefined
    const { source, name } = pictures.value.get(next) as Required<Picture>
    return async () => {
      const seen = await look(key, source)
      // The backbone may have been changed meanwhile, or another tab may have been quicker.
      if (loaded === loading.value.value && pictures.value.get(next)?.source) keepPictures([[next, { name, ...seen }]])
    }
  })
  return { isUnchosen, download, loading, looking }
}

const models = signal<Readonly<Partial<Record<string, Model>>>>({})
modelKey.subscribe((key) => (models.value = { ...models.value, [key]: models.value[key] ?? modelOf(project.value) }))

/** The shown project's model. */
export const model = computed(() => models.value[modelKey.value])

/** The same, once it is loaded. */
export const ready = computed(() => model.value?.loading.value.value)

/** With no name, it stops any download and offers the choice again. */
export const chooseModel = (name?: string): void => {
  const key = modelKey.value
  void worker.stopLoading(key)
  revise((now) => ({ ...now, models: { ...now.models, [key]: name } }))
}
