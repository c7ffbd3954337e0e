// A file's name is bytes, and old disks hold names that are not UTF-8. As in Python, a path carries each such byte as a
// lone surrogate, U+DC80 to U+DCFF, so that it stays a string and loses nothing.
import { isUtf8 } from 'node:buffer'
import { existsSync, readdirSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'

const STRAY_BYTES = /([\udc80-\udcff])/gu
const ESCAPE = 0xdc00

export const nameOf = (bytes: Buffer): string =>
  isUtf8(bytes)
    ? bytes.toString()
    : String.fromCharCode(...[...bytes].map((byte) => (byte < 128 ? byte : ESCAPE + byte)))

/** For people to read: stray bytes are taken for Latin-1. */
export const readable = (text: string): string =>
  text.replace(STRAY_BYTES, (stray) => String.fromCharCode(stray.charCodeAt(0) - ESCAPE))

/** A path as `node:fs` needs it. */
export const onDisk = (path: string): string | Buffer => {
  const parts = path.split(STRAY_BYTES)
  const bytesOf = (part: string, at: number): Buffer => Buffer.from(part, at % 2 === 0 ? 'utf8' : 'latin1')
  return parts.length === 1 ? path : Buffer.concat(parts.map(bytesOf))
}

const pathsMeant = (typed: string): string[] => {
  if (!typed.includes('\ufffd') || existsSync(typed)) return [typed]
  const matches = pathsMeant(dirname(typed)).flatMap((folder) =>
    (existsSync(onDisk(`${folder}/`)) ? readdirSync(onDisk(folder), 'buffer') : [])
      .filter((name) => name.toString() === basename(typed))
      .map((name) => join(folder, nameOf(name))),
  )
  return matches.length > 0 ? matches.sort() : [typed]
}

/** Node hands an argument's stray bytes over as U+FFFD, so such an argument stands for the files that it matches. */
export const argumentsMeant = (typed: readonly string[]): string[] =>
  typed.flatMap((text, at) => (text.includes('\ufffd') && typed.indexOf(text) < at ? [] : pathsMeant(text)))
