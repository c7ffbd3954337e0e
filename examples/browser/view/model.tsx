// The choice of a backbone, its download, and where it runs.
import type { VNode } from 'preact'
import { kind, project } from '../state/history.js'
import { chooseModel, gpu, isBound, model, ready, settings, useGpu } from '../state/model.js'
import { opening } from '../state/teaching.js'

const BACKBONES = [
  { name: 'siglip2-base', title: 'SigLIP 2', megabytes: 372, words: 'Best at telling look-alikes apart.' },
  { name: 'dinov2-small', title: 'DINOv2', megabytes: 88, words: 'Three times as fast, and good for species.' },
]

export const Chooser = (): VNode => (
  <div class="frame empty chooser">
    <h2>Choose a model</h2>
    {BACKBONES.slice(kind.value === 'webcam' ? 1 : 0).map(({ name, title, megabytes, words }) => (
      <button key={name} onClick={() => chooseModel(name)}>
        <span class="heading">
          <b>{title}</b> {megabytes} MB
        </span>
        <span class="note">{words}</span>
      </button>
    ))}
    <p class="note">It is downloaded once. No picture leaves this device.</p>
  </div>
)

const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(0)

export const Download = (): VNode | null => {
  const download = opening.value ?? model.value?.download.value
  return download ? (
    <label class="progress">
      Downloading: {megabytes(download.done)} of {megabytes(download.total)} MB
      <progress value={download.done} max={download.total} />
    </label>
  ) : null
}

export const Engine = (): VNode => {
  const isChosen = kind.value !== 'drawings' && !settings?.model && !model.value?.isUnchosen()
  return (
    <p class="engine note">
      <span>
        {ready.value && `${ready.value.name?.split('/').at(-1) ?? 'Running'} on ${gpu.value ?? 'the processor'}`}
      </span>
      {isChosen && !isBound(project.value) && (
        <button class="link" onClick={() => chooseModel()}>
          Change the model
        </button>
      )}
      <button class="link" onClick={() => useGpu(!gpu.value)}>
        {gpu.value ? 'Use the processor' : 'Use the GPU'}
      </button>
    </p>
  )
}
