import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import pMap from 'p-map'
import type { Watch } from '../../core/progress.js'
import { STAGES, type Job } from './jobs.js'

export interface StudyWatch extends Omit<Watch, 'onProgress'> {
  readonly onStep?: (stage: string, done: number, total: number) => void
  /** Is told of each job that runs alone, which then shows its own progress on this process's standard error. */
  readonly onLongJob?: (description: string) => void
}

const MAIN = fileURLToPath(new URL('../../cli/main.js', import.meta.url))

/** A job as a program and its arguments. It names Node and this package in full, so it runs from any folder. */
export const commandOf = ({ args }: Job, threads: number): string[] =>
  [process.execPath, MAIN].concat(args, '--threads', `${threads}`)

/** Why the job failed, if it did. */
const runJob = async (job: Job, threads: number, shown: boolean, signal?: AbortSignal): Promise<string | undefined> => {
  const absent = job.needs.find((path) => !existsSync(path))
  if (absent !== undefined) return `it needs ${absent}, which was not made`
  const [node, ...args] = commandOf(job, threads)
  // The channel closes however this process ends, and the command stops when it does.
  const child = spawn(node, args, { stdio: ['ignore', 'ignore', shown ? 'inherit' : 'pipe', 'ipc'], signal })
  let said = ''
  child.stderr?.on('data', (text: Buffer) => (said = `${said}${text.toString()}`.slice(-2000)))
  const [code] = await once(child, 'close')
  const messages = said.trim().split(/^met: /m)
  return code === 0 ? undefined : messages.at(-1) || 'it stopped'
}

/** Runs the jobs stage by stage, and goes on past any that fail. Gives those that did. */
export const runJobs = async (jobs: readonly Job[], threads: number, watch: StudyWatch): Promise<Job[]> => {
  const { signal, onStep, onLongJob, onWarning } = watch
  const failed: Job[] = []
  for (const stage of STAGES) {
    const due = jobs.filter((job) => job.stage === stage)
    // A backbone can use every thread, and a head only one.
    const alone = due.some(({ work }) => work.backbone !== undefined)
    let done = 0
    const perform = async (job: Job): Promise<void> => {
      if (alone) onLongJob?.(`${stage} ${done + 1} of ${due.length}: ${job.name}`)
      const fault = await runJob(job, alone ? threads : 1, alone && onLongJob !== undefined, signal)
      done++
      if (fault !== undefined) {
        failed.push(job)
        onWarning?.({ _tag: 'JobFailed', message: `${job.file} failed: ${fault}` })
      }
      if (!alone) onStep?.(stage, done, due.length)
    }
    await pMap(due, perform, { concurrency: alone ? 1 : threads })
  }
  return failed
}
