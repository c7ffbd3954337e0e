import { signal } from '@preact/signals'

export interface Notice {
  readonly text: string
  readonly isProblem?: boolean
  /** The step that it tells of, which it offers to undo for as long as that is the last. */
  readonly step?: string
}

/** The one message that is on show. It goes with whatever is done next. */
export const notice = signal<Notice>()

export const say = (text: string, step?: string): void => void (notice.value = { text, step })

export const complain = (text: string): void => void (notice.value = { text, isProblem: true })

export const dismiss = (): void => void (notice.value = undefined)

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`
