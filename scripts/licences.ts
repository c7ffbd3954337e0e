import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

interface Notice {
  readonly title: string
  readonly text: string
}

const noticeOf = (folder: string): Notice => {
  const read = (file: string): string => readFileSync(join(folder, file), 'utf8').trim()
  const { name, version } = JSON.parse(read('package.json')) as Record<string, string>
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file))
  if (files.length === 0) throw new Error(`${name} has no licence file to ship, so it cannot be bundled.`)
  return { title: `${name} ${version}`, text: files.map(read).join('\n\n') }
}

/** The licences and notices of the packages that `files` belong to. Packages that share a text are listed above it. */
export const licencesOf = (files: readonly string[]): string => {
  const folders = new Set(files.flatMap((file) => file.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []))
  const notices = [...folders].sort().map(noticeOf)
  const sections = [...new Set(notices.map(({ text }) => text))].map((shared) =>
    [...notices.filter(({ text }) => text === shared).map(({ title }) => title), '', shared].join('\n'),
  )
  return ['These packages are bundled into this folder.', ...sections].join(`\n\n${'='.repeat(80)}\n`) + '\n'
}
