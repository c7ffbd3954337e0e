import { useSignalEffect } from '@preact/signals'
import type { VNode } from 'preact'
import { lastStep, travel } from '../state/history.js'
import { dismiss, notice } from '../state/notice.js'
import { Icon, once } from './parts.js'

const NOTICE_MILLISECONDS = 8000

/** The message has a place of its own at the top, so it is always in sight and never moves or covers a control. */
export const Messages = (): VNode => {
  useSignalEffect(() => {
    const timer = notice.value && !notice.value.isProblem ? setTimeout(dismiss, NOTICE_MILLISECONDS) : undefined
    return () => clearTimeout(timer)
  })
  const { text, isProblem, step } = notice.value ?? {}
  return (
    <div class="messages" role="status">
      {text && (
        <p class={isProblem ? 'message problem' : 'message'}>
          <span id="notice">{text}</span>
          {step && step === lastStep.value && <button onClick={once(() => travel('past'))}>Undo</button>}
          <button aria-label="Dismiss" onClick={dismiss}>
            <Icon name="close" />
          </button>
        </p>
      )}
    </div>
  )
}
