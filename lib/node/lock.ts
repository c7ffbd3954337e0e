import { open, readFile, rm, stat, utimes } from 'node:fs/promises'
import { hostname } from 'node:os'
import { setTimeout as sleep } from 'node:timers/promises'
import { stopIfAborted, type Watch } from '../core/progress.js'

const POLL_MILLISECONDS = 200

/** A holder touches its lock several times in this long. */
const STALE_MILLISECONDS = 20_000

const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException).code

const hasEnded = (pid: number): boolean => {
  try {
    return !process.kill(pid, 0)
  } catch (error) {
    return codeOf(error) === 'ESRCH'
  }
}

/** A holder on this machine can be asked after. One on another, with a shared disk, is judged by its silence. */
const isAbandoned = async (lock: string): Promise<boolean> => {
  const [{ mtimeMs }, holder] = await Promise.all([stat(lock), readFile(lock, 'utf8')])
  const [pid, host] = holder.split(' ')
  return Date.now() - mtimeMs > STALE_MILLISECONDS || (host === hostname() && hasEnded(Number(pid)))
}

/** Runs `work` when no other process is at work on `path`. It saves doing the work twice, and guards nothing else. */
export const withLock = async <A>(path: string, watch: Watch, work: () => Promise<A>): Promise<A> => {
  const lock = `${path}.lock`
  const file = await open(lock, 'wx').catch((error: unknown) =>
    codeOf(error) === 'EEXIST' ? undefined : Promise.reject(error),
  )
  if (file === undefined) {
    stopIfAborted(watch)
    if (await isAbandoned(lock).catch(() => false)) await rm(lock, { force: true })
    else await sleep(POLL_MILLISECONDS)
    return withLock(path, watch, work)
  }
  const touch = (): Promise<void> => utimes(lock, new Date(), new Date()).catch(() => undefined)
  const heartbeat = setInterval(touch, STALE_MILLISECONDS / 10)
  try {
    await file.writeFile(`${process.pid} ${hostname()}`).finally(() => file.close())
    return await work()
  } finally {
    clearInterval(heartbeat)
    await rm(lock, { force: true })
  }
}
