// Keeps the history in the browser, and in step with the page's other tabs.
import { delMany, get, keys, set } from 'idb-keyval'
import { modelStore, workStore } from '../storage.js'
import { everyProject, history, type History } from './history.js'
import { complain, messageOf } from './notice.js'
import { resource } from './resource.js'

const KEY = 'history'
const otherTabs = new BroadcastChannel('met-studio')

let restored: History | undefined

const restore = async (): Promise<void> => {
  restored = await get<History>(KEY, workStore)
  if (restored) history.value = restored
}

const dropUnusedModels = async (): Promise<void> => {
  const used = everyProject().map(({ modelKey }) => modelKey)
  const unused = (await keys<string>(modelStore)).filter((key) => !used.includes(key))
  await delMany(unused, modelStore)
}

const warn = (error: unknown): void =>
  complain(`This browser cannot keep your work (${messageOf(error)}). Export it before you leave.`)

// The steps share most of their examples, and one value is stored with its sharing, so history costs little room.
const save = (now: History): Promise<void> => set(KEY, now, workStore).then(() => otherTabs.postMessage('saved'), warn)

const keepFromNowOn = (): void => {
  otherTabs.onmessage = restore
  resource(() => {
    const now = history.value
    return now === restored ? undefined : () => save(now)
  })
}

/** Ends when the history is as it was left. */
export const restoring = restore().then(dropUnusedModels).catch(warn).then(keepFromNowOn)
