// Small pieces that several parts of the page use.
import { useComputed } from '@preact/signals'
import type { ComponentChildren, VNode } from 'preact'
import { useRef } from 'preact/hooks'
import { pictureOf } from '../state/history.js'

export const brief = (value: number): string => String(Number(value.toPrecision(3)))

/** A few examples make nothing certain. */
export const percent = (share: number): string => `${Math.min(99, Math.round(100 * share))}%`

const ICONS = {
  undo: 'M9 5 4 10l5 5M4 10h10a5 5 0 0 1 0 10h-2',
  redo: 'm15 5 5 5-5 5m5-5H10a5 5 0 0 0 0 10h2',
  close: 'M6 6l12 12M18 6 6 18',
  add: 'M12 5v14M5 12h14',
  record: 'M12 6a6 6 0 1 0 0 12 6 6 0 0 0 0-12m0 4a2 2 0 1 0 0 4 2 2 0 0 0 0-4',
  picture: 'M4 5h16v14H4zM4 16l5-5 4 4 2-2 5 5M15.5 9h.01',
  camera: 'M3 8h4l2-3h6l2 3h4v11H3zM12 9.5a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7',
}

export const Icon = ({ name }: { readonly name: keyof typeof ICONS }): VNode => (
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
    <path d={ICONS[name]} />
  </svg>
)

/** It is drawn again only when its own picture changes. */
export const Thumbnail = ({ id }: { readonly id: string }): VNode => {
  const { thumbnail, source } = useComputed(() => pictureOf(id)).value
  return thumbnail ? (
    <img class="thumbnail" src={thumbnail} alt="" draggable={false} />
  ) : (
    <span class={source ? 'thumbnail waiting' : 'thumbnail absent'} />
  )
}

interface NameFormProps {
  readonly label: string
  readonly placeholder: string
  readonly button: string
  /** Gives whether the name was taken up. */
  readonly onName: (name: string) => boolean
}

export const NameForm = ({ label, placeholder, button, onName }: NameFormProps): VNode => (
  <form
    class="name-form"
    onSubmit={(event) => {
      const form = event.currentTarget
      event.preventDefault()
      if (onName(new FormData(form).get('name') as string)) form.reset()
    }}
  >
    <input type="text" name="name" placeholder={placeholder} aria-label={label} autocomplete="off" />
    <button>{button}</button>
  </form>
)

export const saveAs = (download: string, contents: BlobPart): void => {
  const href = URL.createObjectURL(new Blob([contents]))
  Object.assign(document.createElement('a'), { href, download }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}

interface FileButtonProps {
  readonly onFiles: (files: File[]) => void
  /** Attributes of the file input. */
  readonly input?: object
  readonly class?: string
  readonly label?: string
  readonly children: ComponentChildren
}

/** A button that opens the file chooser, for any number of pictures unless `input` says otherwise. */
export const FileButton = ({ onFiles, input, label, ...button }: FileButtonProps): VNode => {
  const chooser = useRef<HTMLInputElement>(null)
  return (
    <>
      <button type="button" aria-label={label} title={label} onClick={() => chooser.current?.click()} {...button} />
      <input
        {...(input ?? { accept: 'image/*', multiple: true })}
        type="file"
        hidden
        ref={chooser}
        onChange={({ currentTarget }) => {
          if (currentTarget.files?.length) onFiles(Array.from(currentTarget.files))
          currentTarget.value = ''
        }}
      />
    </>
  )
}

/** Ignores the second click of a double click, which would land on whatever has taken the first one's place. */
export const once =
  (act: () => void) =>
  ({ detail }: MouseEvent): void => {
    if (detail < 2) act()
  }

/** For when the control that has the focus is about to go. */
export const focusOn = (selector: string): void =>
  document.querySelector<HTMLElement>(selector)?.focus({ preventScroll: true })
