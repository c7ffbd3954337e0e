// Files and folders, however they arrive: chosen, dropped or pasted.
import { tidyName } from '../project.js'
import { tryPictures } from './answers.js'
import { stopCamera } from './camera.js'
import { complain } from './notice.js'
import { busyWith } from './resource.js'
import { openFile, teachPictures } from './teaching.js'

/** A file, and the folders that it came in, from the outermost. */
interface Arrival {
  readonly file: File
  readonly folders: readonly string[]
}

const arrivalOf = (file: File, path = file.webkitRelativePath): Arrival => ({
  file,
  folders: path.split('/').slice(0, -1).filter(Boolean),
})

const isLitter = ({ file, folders }: Arrival): boolean =>
  [...folders.slice(1), file.name].some((name) => /^(\.|__MACOSX$|Thumbs\.db$|desktop\.ini$)/i.test(name))

const walk = async (entry: FileSystemEntry): Promise<Arrival[]> => {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject))
    return [arrivalOf(file, entry.fullPath)]
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader()
  const found: Arrival[] = []
  for (;;) {
    // A folder is read a hundred entries at a time.
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject))
    if (entries.length === 0) return found
    found.push(...(await Promise.all(entries.map(walk))).flat())
  }
}

/** As in `met enrol`, a folder of folders is a set of classes, and nested folders join their names with `/`. */
const classNames = (arrivals: readonly Arrival[]): string[] => {
  const isOneFolder = arrivals.every(({ folders }) => folders[0] === arrivals[0].folders[0])
  return arrivals.map(({ folders }) => tidyName(folders.slice(isOneFolder && folders.length > 1 ? 1 : 0).join('/')))
}

/** Files that are given to a class go into it. Elsewhere, folders become classes and loose pictures are tried. */
const receive = async (all: readonly Arrival[], classId?: string): Promise<void> => {
  const pathOf = ({ file, folders }: Arrival): string => [...folders, file.name].join('/')
  const arrivals = all
    .filter((arrival) => !isLitter(arrival))
    .sort((a, b) => pathOf(a).localeCompare(pathOf(b), undefined, { numeric: true }))
  if (arrivals.length === 0) return complain('There are no pictures in that.')
  if (arrivals.length === 1 && /\.met$/i.test(arrivals[0].file.name)) return openFile(arrivals[0].file)
  if (classId) return teachPictures(arrivals.map(({ file }) => ({ source: file, to: { id: classId } })))

  const loose = arrivals.filter(({ folders }) => folders.length === 0).map(({ file }) => file)
  const sorted = arrivals.filter(({ folders }) => folders.length > 0)
  if (loose.length > 0) {
    stopCamera()
    tryPictures(loose)
  }
  const teachings = classNames(sorted).map((name, at) => ({ source: sorted[at].file, to: { name } }))
  if (teachings.length > 0) await teachPictures(teachings)
}

export const receiveFiles = (files: readonly File[], classId?: string): Promise<void> =>
  receive(
    files.map((file) => arrivalOf(file)),
    classId,
  )

/** Must be called while the event is being handled, since a transfer is emptied afterwards. */
export const receiveTransfer = ({ items, files }: DataTransfer, classId?: string): Promise<void> => {
  const entries = Array.from(items).flatMap((item) => item.webkitGetAsEntry() ?? [])
  if (!entries.some(({ isDirectory }) => isDirectory)) return receiveFiles(Array.from(files), classId)
  return busyWith(async () => receive((await Promise.all(entries.map(walk))).flat(), classId)).catch(() =>
    complain('That folder cannot be read.'),
  )
}
