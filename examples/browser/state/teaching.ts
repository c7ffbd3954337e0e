// What a user can do to a project, with the checks and the messages.
import { signal } from '@preact/signals'
import { addClass, addExample, emptyProject, newId, renameClass, tidyName } from '../project.js'
import type { Class, Edit, Look } from '../project.js'
import type { Source } from '../worker/look.js'
import { chosen, pictures, pouring, tryPictures } from './answers.js'
import { change, edit, kind, lesson, project, showProject } from './history.js'
import { download, look, needOf, onDownload, worker } from './model.js'
import { complain, counted, messageOf, refuse, say } from './notice.js'
import { busyWith } from './resource.js'

/** Gives a class a name, or makes a class if there is no `id`. Says why, and gives false, if the name will not do. */
export const nameClass = (text: string, id?: string): boolean => {
  const name = tidyName(text)
  const isTaken = lesson.value.classes.some((other) => other.id !== id && tidyName(other.name) === name)
  if (name === '') refuse('A class needs a name.')
  else if (isTaken) refuse(`There is a class “${name}” already.`)
  else if (id === undefined) edit(`adding “${name}”`, addClass({ id: newId(), name }))
  else edit(`renaming “${name}”`, renameClass(id, name))
  return name !== '' && !isTaken
}

/** An edit that takes something away, and so offers the way back. */
export const remove = (what: string, next: Edit): void => {
  edit(`removing ${what}`, next)
  say(`Removed ${what}.`, 'undoable')
}

/** A class by its id, or by a name that it has or is to be made with. */
export type Target = Pick<Class, 'id'> | Pick<Class, 'name'>

export interface Teaching {
  readonly source: Source
  readonly to: Target
}

const addTo =
  (to: Target, seen: Look): Edit =>
  (before) => {
    if ('id' in to) return addExample(to.id, seen)(before)
    const found = before.lesson.classes.find(({ name }) => tidyName(name) === to.name)
    const id = found?.id ?? newId()
    return addExample(id, seen)(found ? before : addClass({ id, name: to.name })(before))
  }

/** How many pictures are waiting to be added, and the way to call them off. */
export const waiting = signal(0)
let calledOff = 0
export const stopAdding = (): void => void calledOff++

const LACKS = { blank: 'is blank', unreadable: 'is not a picture that this browser can read' }

const nameOf = (source: Source): string => (source instanceof File ? source.name : 'the picture')

const report = (added: number, faults: readonly string[]): void => {
  const more = faults.length > 2 ? `; and ${faults.length - 2} more were left out` : ''
  if (faults.length > 0) complain(`Added ${counted(added, 'example')}, but ${faults.slice(0, 2).join('; ')}${more}.`)
  else say(`Added ${counted(added, 'example')}.`, added > 0 ? 'undoable' : 'plain')
}

/** Adds the pictures that can be added, as one step of the history, and names the others. */
export const teachPictures = (teachings: readonly Teaching[]): Promise<void> =>
  busyWith(async () => {
    const [need, options, begun] = [
      needOf(project.value),
      { projectId: project.value.id, gesture: Symbol() },
      calledOff,
    ]
    const faults: string[] = []
    let [left, added] = [teachings.length, 0]
    pouring.value++
    waiting.value += left
    try {
      for (const { source, to } of teachings) {
        if (calledOff !== begun) break
        const sight = await look(need, source)
        if ('look' in sight) edit('adding examples', addTo(to, sight.look), options)
        else faults.push(`${nameOf(source)} ${LACKS[sight.lack]}`)
        added += Number('look' in sight)
        left--
        waiting.value--
      }
      report(added, faults)
    } catch (error) {
      complain(`${counted(left, 'picture')} could not be added: ${messageOf(error)}.`)
    } finally {
      pouring.value--
      waiting.value -= left
    }
  })

const WITHOUT_A_PICTURE = {
  drawings: 'Draw something first, or choose a picture.',
  photos: 'Choose a picture to try first.',
  webcam: 'Start the camera first.',
}

/** Adds the picture that is being tried. A drawing leaves the pad, to make room for the next. */
export const teachCurrent = (id: string): void => {
  const source = pictures.value.at(chosen.value)
  if (source === undefined) return refuse(WITHOUT_A_PICTURE[kind.value])
  void teachPictures([{ source, to: { id } }])
  if (source instanceof ImageData) tryPictures([])
}

/** Opens a classifier's file as a project of its own, beside the others. */
export const openFile = (file: File): Promise<void> =>
  busyWith(async () => {
    try {
      const opened = await worker.open(file, onDownload())
      change(`opening ${file.name}`, (projects) => [...projects, opened], { projectId: opened.id })
      showProject(opened.id)
    } catch (error) {
      complain(`${file.name} cannot be opened: ${messageOf(error)}.`)
    } finally {
      download.value = undefined
    }
  })

export const closeFile = (): void => {
  const { id, name } = project.value
  change(`closing ${name}`, (projects) => projects.filter((other) => other.id !== id))
  say(`Closed ${name}.`, 'undoable')
}

export const startAgain = (): void => remove('all the classes', ({ kind, name }) => emptyProject(kind, name))
