import type { VNode } from 'preact'
import { useRef } from 'preact/hooks'
import { SNIPPETS, FILE_NAME } from '../snippets.js'
import { taught } from '../state/answers.js'
import { lesson, project } from '../state/history.js'
import { refuse } from '../state/notice.js'
import { STRANGERS } from '../project.js'
import { Icon } from './parts.js'

const download = async (): Promise<void> => {
  const bytes = await taught.value.value?.classifier.toBytes(project.value.threshold)
  if (bytes === undefined) return
  const href = URL.createObjectURL(new Blob([bytes]))
  Object.assign(document.createElement('a'), { href, download: FILE_NAME }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}

export const Export = (): VNode => {
  const dialog = useRef<HTMLDialogElement>(null)
  const isEmpty = lesson.value.examples.every(({ classId }) => classId === STRANGERS)
  const open = (): void => (isEmpty ? refuse('Teach a class first.') : dialog.current?.showModal())
  return (
    <>
      <button class="primary" onClick={open}>
        Export
      </button>
      <dialog ref={dialog} aria-labelledby="export-title">
        <form method="dialog" class="heading">
          <h2 id="export-title">Export the classifier</h2>
          <button class="quiet" aria-label="Close">
            <Icon name="close" />
          </button>
        </form>
        <p class="note">
          The file holds your examples’ features and the threshold, but no pictures. To use it, first run{' '}
          <code>npm install meta-evidential-transformer</code>.
        </p>
        <button class="primary" aria-disabled={!taught.value.value} onClick={download}>
          {taught.value.value ? `Download ${FILE_NAME}` : 'The classifier is not ready yet'}
        </button>
        {Object.entries(SNIPPETS).map(([title, code]) => (
          <figure key={title}>
            <figcaption class="heading">
              <h3>{title}</h3>
              <button class="quiet" aria-label={`Copy: ${title}`} onClick={() => navigator.clipboard.writeText(code)}>
                Copy
              </button>
            </figcaption>
            <pre>{code}</pre>
          </figure>
        ))}
      </dialog>
    </>
  )
}
