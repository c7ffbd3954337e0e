import { useSignalEffect } from '@preact/signals'
import type { VNode } from 'preact'
import { undo } from '../state/history.js'
import { download } from '../state/model.js'
import { counted, notice } from '../state/notice.js'
import { stopAdding, waiting } from '../state/teaching.js'
import { Icon, once } from './parts.js'

const NOTICE_MILLISECONDS = 8000

const dismiss = (): void => void (notice.value = undefined)

const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(0)

/** Messages float over the page, so they are always in sight and never move anything. */
export const Messages = (): VNode => {
  useSignalEffect(() => {
    const isBrief = notice.value?.tone === 'plain' || notice.value?.tone === 'undoable'
    const timer = isBrief ? setTimeout(dismiss, NOTICE_MILLISECONDS) : undefined
    return () => clearTimeout(timer)
  })
  return (
    <aside class="messages" aria-label="Messages">
      {download.value && (
        <label class="message">
          Downloading the model, once: {megabytes(download.value.done)} of {megabytes(download.value.total)} MB
          <progress value={download.value.done} max={download.value.total} />
        </label>
      )}
      {waiting.value > 1 && (
        <p class="message">
          Adding {counted(waiting.value, 'picture')}…<button onClick={stopAdding}>Stop</button>
        </p>
      )}
      <div role="status">
        {notice.value && (
          <p class={`message ${notice.value.tone}`}>
            <span id="notice">{notice.value.text}</span>
            {notice.value.tone === 'undoable' && <button onClick={once(undo)}>Undo</button>}
            <button aria-label="Dismiss" onClick={dismiss}>
              <Icon name="close" />
            </button>
          </p>
        )}
      </div>
    </aside>
  )
}
