const shellWord = (word: string): string => (/^[\w@=:,./+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)

const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}]/gu

const octal = (character: string): string =>
  Array.from(Buffer.from(character), (byte) => `\\0${byte.toString(8).padStart(3, '0')}`).join('')

/** A command as one line for a POSIX shell, which has no quoting that keeps a line break out of the line itself. */
export const shellLine = (words: readonly string[]): string => {
  const line = words.map(shellWord).join(' ')
  if (line.search(UNPRINTABLE) < 0) return line
  return `eval "$(printf %b ${shellWord(line.replaceAll('\\', octal('\\')).replace(UNPRINTABLE, octal))})"`
}

/** Aborts when this process is told to stop, and then lets it stop as it would have. */
export const stopSignal = (): AbortSignal => {
  const controller = new AbortController()
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.once(name, () => {
      controller.abort()
      process.kill(process.pid, name)
    })
  }
  return controller.signal
}
