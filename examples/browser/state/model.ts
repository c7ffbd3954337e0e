// The worker, and the state of the shown project's model in it.
import { computed, signal } from '@preact/signals'
import { proxy, wrap } from 'comlink'
import type { Project } from '../project.js'
import type { Service } from '../worker/index.js'
import type { Sight, Source } from '../worker/look.js'
import type { Need } from '../worker/models.js'
import { everyProject, project } from './history.js'
import { restoring } from './keeping.js'
import { complain, messageOf } from './notice.js'
import { busyWith, resource, type Resource } from './resource.js'

export const worker = wrap<Service>(new Worker('worker.js', { type: 'module' }))

export const needOf = ({ modelKey, kind, isFile = false }: Project): Need => ({
  modelKey,
  kind,
  isBound: isFile || everyProject().some((other) => other.modelKey === modelKey && other.lesson.examples.length > 0),
})

/** How far a download has come, in bytes. */
export const download = signal<{ readonly done: number; readonly total: number }>()

export const onDownload = (): ((done: number, total: number) => void) =>
  proxy((done: number, total: number) => void (download.value = done < total ? { done, total } : undefined))

const attempts = signal(0)

export const tryAgain = (): void => void attempts.value++

const loadOf = (need: Need): Resource<{ readonly need: Need; readonly name?: string }> =>
  resource(() => {
    void attempts.value
    return async () => ({
      need,
      name: await worker.load(need, onDownload()).finally(() => (download.value = undefined)),
    })
  })

/** Each model loads by itself, so that a long download holds up no other project. */
export const model = signal<ReturnType<typeof loadOf>>()

const loads = new Map<string, ReturnType<typeof loadOf>>()

await restoring
computed(() => project.value.modelKey).subscribe((key) => {
  model.value = loads.get(key) ?? loads.set(key, loadOf(needOf(project.value))).get(key)
})

/** The shown project's model, once it is ready. */
export const ready = computed(() => {
  const need = model.value?.value.value?.need
  return need?.modelKey === project.value.modelKey ? need : undefined
})

/** The name of the GPU's engine, while that is in use. */
export const gpu = signal<string>()

export const useGpu = (isWanted: boolean): Promise<void> =>
  busyWith(async () => {
    gpu.value = await worker.useGpu(isWanted).catch((error: unknown) => {
      complain(`The GPU cannot be used: ${messageOf(error)}.`)
      return undefined
    })
  })

/** What the model makes of a picture. If the GPU fails, the processor takes over. */
export const look = (need: Need, source: Source): Promise<Sight> =>
  worker.look(need, source).catch(async (error: unknown) => {
    if (gpu.value === undefined) throw error
    complain('The GPU failed, so the processor has taken over.')
    await useGpu(false)
    return worker.look(need, source)
  })
