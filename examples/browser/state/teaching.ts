// What a user can do to a project, with the checks and the messages.
import { batch, signal } from '@preact/signals'
import { addClass, addExamples, addToBatch, classNamed, emptyProject, keyOf, newId } from '../project.js'
import { renameClass, STRANGERS, tidyName, type Edit, type Picture } from '../project.js'
import { strokes, subject, waiting } from './answers.js'
import { change, edit, kind, lesson, modelKey, pictureOf, project, showProject } from './history.js'
import { keepPictures } from './keeping.js'
import { reportTo, worker, type Download } from './model.js'
import { complain, counted, messageOf, say } from './notice.js'
import { busyWith } from './resource.js'

/** Keeps pictures, and gives their ids. One that has a `source` waits there for the model, even through a reload. */
export const admit = (pictures: readonly Picture[]): string[] => {
  const ids = pictures.map(newId)
  keepPictures(pictures.map((picture, at) => [keyOf(modelKey.value, ids[at]), picture]))
  return ids
}

/** Why a class cannot have this name, if it cannot. */
const objectionTo = (name: string, id?: string): string | undefined => {
  const holder = classNamed(lesson.value, name)
  if (name === '') return 'A class needs a name.'
  if (holder === STRANGERS) return `“${name}” is kept for pictures of no class.`
  return holder && holder.id !== id ? `There is a class “${name}” already.` : undefined
}

/** Gives a class a name, or makes a class if there is no `id`. Says why, and gives false, if the name will not do. */
export const nameClass = (text: string, id?: string, examples?: readonly string[]): boolean => {
  const name = tidyName(text)
  const objection = objectionTo(name, id)
  if (objection) complain(objection)
  else if (id === undefined) edit(`adding “${name}”`, addClass({ id: newId(), name }, examples))
  else edit(`renaming “${name}”`, renameClass(id, name))
  return objection === undefined
}

/** An edit that takes something away, and so offers the way back. */
export const remove = (what: string, next: Edit): void => say(`Removed ${what}.`, edit(`removing ${what}`, next))

export const LACKS = {
  blank: 'is blank',
  unreadable: 'is not a picture that this browser can read',
  hidden: 'is hidden by this browser, until you allow the site to read canvases',
}

/** The examples that have been added since the last report, and the step that added the last of them. */
let unreported: { readonly ids: readonly string[]; readonly step?: string } = { ids: [] }

/** Once the model has seen them all, says what has become of those that are still wanted. */
const report = (): void => {
  if (waiting.value.length > 0) return
  const { ids, step } = unreported
  unreported = { ids: [] }
  const pictures = project.value.lesson.examples.flatMap(({ id }) => (ids.includes(id) ? [pictureOf(id)] : []))
  const faults = pictures.flatMap(({ name = 'the picture', lack }) => (lack ? [`${name} ${LACKS[lack]}`] : []))
  const added = `Added ${counted(pictures.length - faults.length, 'example')}`
  const more = faults.length > 2 ? `; and ${faults.length - 2} more were left out` : ''
  if (faults.length > 0) complain(`${added}, but ${faults.slice(0, 2).join('; ')}${more}.`)
  else if (pictures.length > 0) say(`${added}.`, step)
}

// Examples can also be left waiting from before a reload.
waiting.subscribe((ids) => {
  unreported = { ...unreported, ids: [...new Set([...unreported.ids, ...ids])] }
  report()
})

const addAndReport = (ids: readonly string[], next: Edit): void => {
  const step = edit('adding examples', next)
  unreported = { ids: [...unreported.ids, ...ids], step }
  report()
}

/** Teaches pictures that are kept already, unless that would change nothing. */
export const teach = (ids: readonly string[], classId: string): void => {
  const isTaught = (id: string): boolean =>
    lesson.value.examples.some((example) => example.id === id && example.classId === classId)
  if (ids.every(isTaught)) say('That is taught already.')
  else addAndReport(ids, addExamples(ids, classId))
}

/** Teaches new pictures, making the classes that there are not yet. */
export const teachClasses = (classes: readonly (readonly [name: string, pictures: readonly Picture[]])[]): void => {
  const added = classes.map(([name, pictures]) => ({ made: { id: newId(), name }, ids: admit(pictures) }))
  addAndReport(
    added.flatMap(({ ids }) => ids),
    (before) => added.reduce((now, { made, ids }) => addClass(made, ids)(now), before),
  )
}

const WITHOUT_A_PICTURE = {
  drawings: 'Draw something first, or choose a picture.',
  photos: 'Choose a picture to try first.',
  webcam: 'Start the camera first.',
}

/** Adds the picture that is being tried. A drawing leaves the pad, to make room for the next. */
export const teachCurrent = (classId: string): void => {
  if (typeof subject.value === 'string') return teach([subject.value], classId)
  if (strokes.value === undefined) return complain(WITHOUT_A_PICTURE[kind.value])
  teach(admit([{ source: strokes.value }]), classId)
  subject.value = undefined
}

/** Adds pictures to the batch, and shows the first. */
export const tryPictures = (pictures: readonly Picture[]): void => {
  const ids = admit(pictures)
  edit(`trying ${counted(ids.length, 'picture')}`, addToBatch(ids))
  subject.value = ids[0]
}

/** The download of the model that a file names. */
export const opening: Download = signal()

/** Opens a classifier's file as a project of its own, beside the others. */
export const openFile = (file: File): Promise<void> =>
  busyWith(async () => {
    try {
      const { opened, pictures } = await worker.open(file, reportTo(opening))
      batch(() => {
        keepPictures(pictures)
        change(`opening ${file.name}`, (projects) => [...projects, opened])
        showProject(opened.id)
      })
    } catch (error) {
      complain(`${file.name} cannot be opened. ${messageOf(error)}`)
    } finally {
      opening.value = undefined
    }
  })

export const closeFile = (): void => {
  const { id, name } = project.value
  say(
    `Closed ${name}.`,
    change(`closing ${name}`, (projects) => projects.filter((other) => other.id !== id)),
  )
}

export const startAgain = (): void => {
  const key = newId()
  remove('everything in the project', ({ kind, name }) => emptyProject(kind, name, key))
}
