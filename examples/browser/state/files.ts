// Files and folders, however they arrive: chosen, dropped or pasted.
import { tidyName, type Picture } from '../project.js'
import { complain } from './notice.js'
import { busyWith } from './resource.js'
import { admit, openFile, teach, teachClasses, tryPictures } from './teaching.js'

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

/** The place where folders become classes. Any other place is a class, by its id. */
export const CLASSES = 'classes'

const pathOf = ({ file, folders }: Arrival): string => [...folders, file.name].join('/')

const pictureOf = (arrival: Arrival): Picture => ({ name: pathOf(arrival), source: arrival.file })

/** Each is copied into the browser's storage, to wait for the model. */
const MOST_FILES = 2000

/** Files that are given to no place are tried, and so are those that came in no folder to name their class. */
const receive = async (all: readonly Arrival[], place?: string): Promise<void> => {
  const arrivals = all
    .filter((arrival) => !isLitter(arrival))
    .sort((a, b) => pathOf(a).localeCompare(pathOf(b), undefined, { numeric: true }))
  if (arrivals.length === 0) return complain('There are no pictures in that.')
  if (arrivals.length > MOST_FILES)
    return complain(`The studio takes ${MOST_FILES} files at a time. For more, use the met command.`)
  if (arrivals.length === 1 && /\.met$/i.test(arrivals[0].file.name)) return openFile(arrivals[0].file)
  if (place !== undefined && place !== CLASSES) return teach(admit(arrivals.map(pictureOf)), place)

  const sorted = arrivals.filter(({ folders }) => place === CLASSES && folders.length > 0)
  const loose = arrivals.filter((arrival) => !sorted.includes(arrival))
  const names = classNames(sorted)
  const inClass = (name: string): Picture[] => sorted.filter((_, at) => names[at] === name).map(pictureOf)
  if (loose.length > 0) tryPictures(loose.map(pictureOf))
  if (sorted.length > 0) teachClasses([...new Set(names)].map((name) => [name, inClass(name)]))
}

export const receiveFiles = (files: readonly File[], place?: string): Promise<void> =>
  receive(
    files.map((file) => arrivalOf(file)),
    place,
  )

/** Must be called while the event is being handled, since a transfer is emptied afterwards. */
export const receiveTransfer = ({ items, files }: DataTransfer, place?: string): Promise<void> => {
  const entries = Array.from(items).flatMap((item) => item.webkitGetAsEntry() ?? [])
  if (!entries.some(({ isDirectory }) => isDirectory)) return receiveFiles(Array.from(files), place)
  return busyWith(async () => receive((await Promise.all(entries.map(walk))).flat(), place)).catch(() =>
    complain('That folder cannot be read.'),
  )
}
