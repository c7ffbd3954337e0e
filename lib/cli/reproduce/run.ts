import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import pMap from 'p-map'
import { progressBars } from '../terminal.js'
import { STAGES, type Job } from '../../workflows/study/jobs.js'

const MAIN = fileURLToPath(new URL('../main.js', import.meta.url))

const shellWord = (word: string): string => (/^[\w@=:,./+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)

/** A job as one line for a POSIX shell. It names Node and this program in full, so it runs from any folder. */
export const commandLine = ({ args }: Job, threads: number): string =>
  [process.execPath, MAIN, ...args, '--threads', String(threads)].map(shellWord).join(' ')

/** Why the job failed, if it did. With `shown`, its progress goes to the terminal. */
const runJob = async ({ args, needs }: Job, threads: number, shown: boolean): Promise<string | undefined> => {
  const absent = needs.find((path) => !existsSync(path))
  if (absent !== undefined) return `it needs ${absent}, which was not made`
  const child = spawn(process.execPath, [MAIN, ...args, '--threads', String(threads)], {
    stdio: ['ignore', 'ignore', shown ? 'inherit' : 'pipe'],
  })
  let said = ''
  child.stderr?.on('data', (text: Buffer) => (said = `${said}${text.toString()}`.slice(-2000)))
  const [code] = await once(child, 'close')
  return code === 0 ? undefined : (/^met: (?!warning)(.*)$/m.exec(said)?.[1] ?? (said.trim() || 'it stopped'))
}

/** Runs the jobs stage by stage, and goes on past any that fail. Gives the number that did. */
export const runJobs = async (jobs: readonly Job[], threads: number): Promise<number> => {
  const { show, say, close } = progressBars()
  let failed = 0
  for (const stage of STAGES) {
    const due = jobs.filter((job) => job.stage === stage)
    // A backbone can use every thread, and a head only one.
    const alone = due.some(({ work }) => work.backbone !== undefined)
    let done = 0
    const perform = async (job: Job): Promise<void> => {
      if (alone) say(`${stage} ${done + 1} of ${due.length}: ${job.name}`)
      const fault = await runJob(job, alone ? threads : 1, alone)
      done++
      if (fault !== undefined) {
        failed++
        say(`met: warning: ${job.file} failed: ${fault}`)
      }
      if (!alone) show(stage, done, due.length)
    }
    await pMap(due, perform, { concurrency: alone ? 1 : threads })
  }
  close()
  return failed
}
