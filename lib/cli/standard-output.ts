import { writeFileSync } from 'node:fs'
import { Socket } from 'node:net'
import type { Writable } from 'node:stream'
import { reasonOf } from '../node/files.js'

/** Ends the process with `exitCode` if any of the results cannot be written, which `console.log` would hide. */
export const watchStandardOutput = (exitCode: number): void => {
  const giveUp = (error: unknown): void => {
    // A closed pipe is no fault: the reader has all that it wants.
    if ((error as NodeJS.ErrnoException).code === 'EPIPE') return
    console.error(`met: cannot write the results: ${reasonOf(error)}`)
    process.exit(exitCode)
  }
  const output: Writable = process.stdout.on('error', giveUp)
  if (output instanceof Socket) return
  // To a file, Node writes each chunk once and does not look at how much of it was taken.
  output._write = (chunk: Uint8Array, _, done) => {
    try {
      writeFileSync(process.stdout.fd, chunk)
    } catch (error) {
      giveUp(error)
    }
    done()
  }
}
