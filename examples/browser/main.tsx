// The studio. `worker` uses the library, `state` holds what the user has done, and `view` draws it.
import { render } from 'preact'
import { undoOrRedo } from './state/drawing.js'
import { receiveTransfer } from './state/files.js'
import { isBusy } from './state/resource.js'
import { App } from './view/app.js'

const placeAt = ({ target }: Event): string | undefined =>
  (target as Element).closest?.<HTMLElement>('[data-place]')?.dataset.place

const receive = (event: Event, transfer: DataTransfer | null): void => {
  if (!transfer?.types.includes('Files')) return
  event.preventDefault()
  void receiveTransfer(transfer, placeAt(event))
}

/** Outlines the place that a drop would go to. */
const markTarget = (element?: Element | null): void => {
  document.querySelector('[data-dropping]')?.removeAttribute('data-dropping')
  element?.setAttribute('data-dropping', '')
}

addEventListener('dragover', (event) => {
  event.preventDefault()
  markTarget((event.target as Element).closest('[data-place], main'))
})
addEventListener('dragleave', () => markTarget())
addEventListener('drop', (event) => {
  markTarget()
  receive(event, event.dataTransfer)
})
addEventListener('paste', (event) => receive(event, event.clipboardData))

addEventListener('keydown', (event) => {
  // A field with text in it has an undo of its own.
  const isTyping = (event.target as Element).matches('input[type=text]:not(:placeholder-shown)')
  if (isTyping || !(event.ctrlKey || event.metaKey) || !/^[zy]$/i.test(event.key)) return
  event.preventDefault()
  undoOrRedo(event.shiftKey || /y/i.test(event.key) ? 'future' : 'past')
})

render(<App />, document.body)
isBusy.subscribe((value) => (document.body.dataset.busy = String(value)))
