import { signal } from '@preact/signals'

export interface Notice {
  readonly text: string
  readonly tone: 'plain' | 'undoable' | 'refusal' | 'problem'
}

/** The one message that is on show. */
export const notice = signal<Notice>()

export const say = (text: string, tone: Notice['tone'] = 'plain'): void => void (notice.value = { text, tone })

export const complain = (text: string): void => say(text, 'problem')

/** Says why something was not done. Unlike a problem, it goes with the next change that is made. */
export const refuse = (text: string): void => say(text, 'refusal')

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`
