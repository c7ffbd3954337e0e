import { createStore } from 'idb-keyval'

// IndexedDB belongs to the page's address, with its port.

/** The projects with their history under one key, and each picture under its own. */
export const workStore = createStore('met-studio-work-1', 'values')

/** A classifier's file for each `modelKey`. It holds the project's model or, if that is on the hub, names it. */
export const modelStore = createStore('met-studio-models-1', 'values')
