import { Presets, SingleBar } from 'cli-progress'
import type { Watch } from '../core/progress.js'

/** Work that ends sooner than this shows no bar. */
const QUIET_MILLISECONDS = 700

/** Runs `work` with a progress bar on standard error. Outside a terminal the bar is a line every ten seconds. */
export const withProgress = async <A>(label: string, work: (watch: Watch) => A | Promise<A>): Promise<A> => {
  const format = `${label} {bar} {percentage}% | {value}/{total} | {eta_formatted} left`
  const bar = new SingleBar(
    { format, noTTYOutput: true, notTTYSchedule: 10_000, etaBuffer: 200 },
    Presets.shades_classic,
  )
  const begun = performance.now()
  const onProgress = (done: number, total: number): void => {
    if (bar.isActive) {
      bar.setTotal(total)
      bar.update(done)
    } else if (performance.now() - begun > QUIET_MILLISECONDS) bar.start(total, done)
  }
  try {
    return await work({ onProgress })
  } finally {
    bar.stop()
  }
}

export const warn = (message: string): void => console.error(`met: warning: ${message}`)

export const printJson = (value: unknown): void => console.log(JSON.stringify(value, null, 2))

/** Rows under a header, in aligned columns. Control characters in users' text are shown, not obeyed. */
export const formatTable = (header: readonly string[], rows: readonly (readonly string[])[]): string => {
  const visible = (cell: string): string => cell.replace(/\p{Cc}/gu, (control) => encodeURIComponent(control))
  const lines = [header, ...rows].map((row) => row.map(visible))
  const widths = header.map((_, column) => lines.reduce((widest, row) => Math.max(widest, row[column].length), 0))
  return lines
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column]))
        .join('  ')
        .trimEnd(),
    )
    .join('\n')
}
