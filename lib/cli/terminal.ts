import cliProgress from 'cli-progress'
import type { JobWatch, Watch } from '../core/progress.js'

const { Format, Presets, SingleBar } = cliProgress

/** Work that ends sooner than this shows no bar. */
const QUIET_MILLISECONDS = 700

/** One bar at a time on standard error, for work in stages. Outside a terminal a bar is a line every ten seconds. */
export interface ProgressBars {
  readonly show: (label: string, done: number, total: number) => void
  /** Prints a line between the bars. */
  readonly say: (line: string) => void
  readonly close: () => void
}

/** Until it has two readings, the bar's estimate is a piece of text that reads as no time at all. */
const formatTime: typeof Format.TimeFormat = (seconds, ...rest) =>
  typeof seconds === 'number' ? Format.TimeFormat(seconds, ...rest) : '?'

export const progressBars = (): ProgressBars => {
  const format = '{label} {bar} {percentage}% | {value}/{total} | {eta_formatted} left'
  const options = { format, noTTYOutput: true, notTTYSchedule: 10_000, etaBuffer: 200, clearOnComplete: true }
  const bar = new SingleBar({ ...options, formatTime }, Presets.shades_classic)
  let current = { label: '', since: 0 }
  const close = (): void => {
    bar.stop()
    current = { label: '', since: 0 }
  }
  return {
    close,
    show: (label, done, total) => {
      if (label !== current.label) {
        close()
        current = { label, since: performance.now() }
      }
      if (bar.isActive) {
        bar.setTotal(total)
        bar.update(done)
      } else if (performance.now() - current.since > QUIET_MILLISECONDS) bar.start(total, done, { label })
    },
    say: (line) => {
      close()
      console.error(line)
    },
  }
}

/** What a job reports to: `onProgress` is the bar of the job's own label, and `onStep` that of any other. */
type Bars = Required<Omit<JobWatch, 'signal'>> & {
  readonly onStep: ProgressBars['show']
  readonly onEmbedding: Watch['onProgress']
  readonly say: ProgressBars['say']
}

/** Runs `work` with progress bars. */
export const withProgress = async <A>(label: string, work: (watch: Bars) => A | Promise<A>): Promise<A> => {
  const { show, say, close } = progressBars()
  try {
    return await work({
      onProgress: (done, total) => show(label, done, total),
      onEmbedding: (done, total) => show('embedding', done, total),
      onStep: show,
      onWarning: (message) => say(`met: warning: ${message}`),
      say,
    })
  } finally {
    close()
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
