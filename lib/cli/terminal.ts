import cliProgress from 'cli-progress'
import type { Watch } from '../core/progress.js'

const { Format, Presets, SingleBar } = cliProgress

/** Work that ends sooner than this shows no bar. */
const QUIET_MILLISECONDS = 700

/**
 * Until it has two readings, the bar's estimate is a piece of text that reads as no time at all. Its own rounding
 * comes after the split into units, and gives "11m60s", so the time is rounded first.
 */
export const formatTime: typeof Format.TimeFormat = (seconds, options) => {
  if (typeof seconds !== 'number') return '?'
  const step = seconds > 3600 ? 60 : seconds > 10 ? 5 : 1
  return Format.TimeFormat(step * Math.round(seconds / step), options, 1)
}

/** What a job reports to: `onProgress` is the bar of the job's own label, and `say` prints a line between bars. */
interface Bars extends Required<Omit<Watch, 'signal'>> {
  readonly onStep: (label: string, done: number, total: number) => void
  readonly onEmbedding: Watch['onProgress']
  readonly say: (line: string) => void
}

/** Runs `work` with one bar at a time on standard error. Outside a terminal a bar is a line every ten seconds. */
export const withProgress = async <A>(own: string, work: (bars: Bars) => A | Promise<A>): Promise<A> => {
  const format = '{label} {bar} {percentage}% | {value}/{total} | {eta_formatted} left'
  const options = { format, noTTYOutput: true, notTTYSchedule: 10_000, etaBuffer: 200, clearOnComplete: true }
  const bar = new SingleBar({ ...options, formatTime }, Presets.shades_classic)
  let current = { label: '', since: 0 }
  const begin = (label: string): void => {
    bar.stop()
    current = { label, since: performance.now() }
  }
  const onStep: Bars['onStep'] = (label, done, total) => {
    if (label !== current.label) begin(label)
    if (bar.isActive) {
      bar.setTotal(total)
      bar.update(done)
    } else if (performance.now() - current.since > QUIET_MILLISECONDS) bar.start(total, done, { label })
  }
  const say: Bars['say'] = (line) => {
    begin('')
    console.error(line)
  }
  const [onProgress, onEmbedding] = [own, 'embedding'].map((label) => onStep.bind(undefined, label))
  try {
    return await work({
      onStep,
      onProgress,
      onEmbedding,
      say,
      onWarning: ({ message }) => say(`met: warning: ${message}`),
    })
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
