import { availableParallelism, cpus } from 'node:os'

/** What a timing was taken on. */
export interface Machine {
  readonly cpu: string
  readonly cores: number
  readonly platform: string
  readonly node: string
}

export const thisMachine = (): Machine => ({
  cpu: cpus().at(0)?.model.trim() ?? 'unknown processor',
  cores: availableParallelism(),
  platform: `${process.platform}-${process.arch}`,
  node: process.version,
})

export const describeMachine = ({ cpu, cores, platform, node }: Machine): string =>
  `${cpu}, ${cores} cores, ${platform}, Node ${node}`

/** The most memory that this process, with all its threads, has had resident so far, in bytes. */
export const peakMemory = (): number => 1024 * process.resourceUsage().maxRSS
