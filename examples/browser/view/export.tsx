import type { VNode } from 'preact'
import { useRef } from 'preact/hooks'
import { STRANGERS } from '../project.js'
import { FILE_NAME, recipesFor, type Instruction } from '../snippets.js'
import { taught, threshold } from '../state/answers.js'
import { lesson } from '../state/history.js'
import { settings } from '../state/model.js'
import { complain } from '../state/notice.js'
import { Icon, saveAs } from './parts.js'

const download = async (): Promise<void> => {
  const bytes = await taught.value.value?.classifier.toBytes(threshold.value)
  if (bytes) saveAs(FILE_NAME, bytes)
}

const Step = (step: Instruction): VNode => {
  if ('download' in step)
    return (
      <li>
        Download{' '}
        <a href={step.download} download={step.download}>
          {step.download}
        </a>{' '}
        into the folder.
      </li>
    )
  const code = 'run' in step ? step.run : step.code
  return (
    <li>
      <div class="heading">
        {'run' in step ? `Run this in the folder. ${step.note ?? ''}` : `Save this as ${step.save}`}
        <button class="link" onClick={() => navigator.clipboard.writeText(code)}>
          Copy
        </button>
      </div>
      <pre>{code}</pre>
    </li>
  )
}

export const Export = (): VNode => {
  const dialog = useRef<HTMLDialogElement>(null)
  const isEmpty = lesson.value.examples.every(({ classId }) => classId === STRANGERS.id)
  const open = (): void => (isEmpty ? complain('Teach a class first.') : dialog.current?.showModal())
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
        <button class="primary" aria-disabled={!taught.value.value} onClick={download}>
          {taught.value.value ? `Download ${FILE_NAME}` : 'The classifier is not ready yet'}
        </button>
        <p class="note">
          The file holds your examples’ features and the threshold, but no pictures. Put it in a folder with a{' '}
          <code>picture.jpg</code> to try. A model from the hub is downloaded on first use. The commands need Node
          20.19, or 22.12 and later.
        </p>
        {Object.entries(recipesFor(settings?.tarball)).map(([title, steps], at) => (
          <details key={title} open={at === 0}>
            <summary>{title}</summary>
            <ol>{steps.map(Step)}</ol>
          </details>
        ))}
      </dialog>
    </>
  )
}
