// Where the picture that is being tried is shown: the pad, the camera, or a file.
import type { VNode } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import { KNOWN, STRANGERS } from '../../glyphs/shapes.js'
import { subject } from '../state/answers.js'
import { startCamera, stopCamera, stream, watch } from '../state/camera.js'
import { tryDrawing, trySample } from '../state/drawing.js'
import { receiveFiles } from '../state/files.js'
import { kind, lesson, pictureOf, project } from '../state/history.js'
import { model } from '../state/model.js'
import { Chooser } from './model.js'
import { Ink, Pad } from './pad.js'
import { FileButton, Icon } from './parts.js'

const isFacingAway = (): boolean => stream.value?.getVideoTracks()[0].getSettings().facingMode === 'environment'

const Camera = ({ source }: { readonly source: MediaStream }): VNode => {
  const video = useRef<HTMLVideoElement>(null)
  useEffect(() => void watch(video.current as HTMLVideoElement, source), [])
  return (
    <video
      class={isFacingAway() ? 'frame' : 'frame mirrored'}
      ref={video}
      aria-label="Camera"
      autoplay
      muted
      playsInline
    />
  )
}

const Frame = (): VNode => {
  const { name, thumbnail } = typeof subject.value === 'string' ? pictureOf(subject.value) : {}
  if (model.value?.isUnchosen()) return <Chooser />
  if (thumbnail) return <img class="frame" src={thumbnail} alt={name} draggable={false} />
  // Each start of the camera has a video of its own, which holds no frame of an earlier one.
  if (stream.value) return <Camera key={stream.value.id} source={stream.value} />
  if (kind.value === 'drawings' && name === undefined) return <Pad />
  return (
    <div class="frame empty">
      <Icon name={kind.value === 'webcam' ? 'camera' : 'picture'} />
      <p>{name ?? (kind.value === 'webcam' ? 'The camera is off.' : 'Drop or paste photographs to try them.')}</p>
      <p class="note">No picture leaves this device.</p>
    </div>
  )
}

const CameraButtons = (): VNode => (
  <>
    <button class={stream.value ? '' : 'primary'} onClick={() => (stream.value ? stopCamera() : startCamera())}>
      {stream.value ? 'Stop the camera' : 'Start the camera'}
    </button>
    {stream.value && (
      <button class="on-touch" onClick={() => startCamera(isFacingAway() ? 'user' : 'environment')}>
        Turn round
      </button>
    )}
  </>
)

/** A file does not say how its pictures were taken, so any file of photographs has the camera. */
const hasCamera = (): boolean => kind.value === 'webcam' || (kind.value === 'photos' && project.value.isFile === true)

const Controls = (): VNode => (
  <div class="row">
    {hasCamera() && <CameraButtons />}
    <FileButton onFiles={receiveFiles}>Try pictures…</FileButton>
    {!hasCamera() && (
      <>
        <FileButton class="on-touch" input={{ accept: 'image/*', capture: 'environment' }} onFiles={receiveFiles}>
          Take one
        </FileButton>
        <FileButton class="off-touch" input={{ webkitdirectory: true }} onFiles={receiveFiles}>
          A folder…
        </FileButton>
      </>
    )}
    {kind.value === 'drawings' && (
      <button class="last" aria-disabled={subject.value === undefined} onClick={() => tryDrawing(undefined)}>
        Clear
      </button>
    )}
  </div>
)

const Samples = (): VNode => (
  <div class="samples" role="group" aria-label="Sample drawings">
    {Object.entries({ ...KNOWN, ...STRANGERS }).map(([name, strokes]) => (
      <button aria-label={`Try a sample ${name}`} title={`Try a sample ${name}`} onClick={() => trySample(name)}>
        <Ink strokes={strokes} />
      </button>
    ))}
  </div>
)

const hasSamples = (): boolean =>
  kind.value === 'drawings' && lesson.value.classes.some(({ name }) => Object.hasOwn(KNOWN, name))

export const Stage = (): VNode => (
  <>
    <Frame />
    <Controls />
    {hasSamples() && <Samples />}
  </>
)
