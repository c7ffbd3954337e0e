// Where the picture that is being tried is shown: the pad, the camera, or files.
import type { VNode } from 'preact'
import { useEffect, useMemo, useRef } from 'preact/hooks'
import { KNOWN, STRANGERS } from '../../glyphs/shapes.js'
import { answers, chosen, pictures, tryPictures } from '../state/answers.js'
import { startCamera, stopCamera, stream, watch } from '../state/camera.js'
import { trySample } from '../state/drawing.js'
import { receiveFiles } from '../state/files.js'
import { kind, lesson } from '../state/history.js'
import { Ink, Pad } from './pad.js'
import { FileButton, Icon, Thumbnail } from './parts.js'
import { headlineOf } from './verdict.js'

const Preview = ({ file }: { readonly file: File }): VNode => {
  const url = useMemo(() => URL.createObjectURL(file), [file])
  useEffect(() => () => URL.revokeObjectURL(url), [url])
  return <img class="frame" src={url} alt={file.name} draggable={false} />
}

const isFacingAway = (): boolean => stream.value?.getVideoTracks()[0].getSettings().facingMode === 'environment'

const Camera = ({ source }: { readonly source: MediaStream }): VNode => {
  const video = useRef<HTMLVideoElement>(null)
  useEffect(() => watch(Object.assign(video.current as HTMLVideoElement, { srcObject: source })), [source])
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
  const picture = pictures.value.at(chosen.value)
  if (picture instanceof File) return <Preview file={picture} />
  if (kind.value === 'drawings') return <Pad />
  if (stream.value) return <Camera source={stream.value} />
  return (
    <div class="frame empty">
      <Icon name={kind.value === 'webcam' ? 'camera' : 'picture'} />
      <p>{kind.value === 'webcam' ? 'The camera is off.' : 'Drop or paste photographs here to try them.'}</p>
      <p class="note">No picture leaves this device.</p>
    </div>
  )
}

const Controls = (): VNode => (
  <div class="row">
    {kind.value === 'webcam' ? (
      <>
        <button class={stream.value ? '' : 'primary'} onClick={() => (stream.value ? stopCamera() : startCamera())}>
          {stream.value ? 'Stop the camera' : 'Start the camera'}
        </button>
        <button class="on-touch" onClick={() => startCamera(isFacingAway() ? 'user' : 'environment')}>
          Turn round
        </button>
      </>
    ) : (
      <>
        <FileButton onFiles={receiveFiles}>Try pictures…</FileButton>
        <FileButton class="on-touch" input={{ accept: 'image/*', capture: 'environment' }} onFiles={receiveFiles}>
          Take one
        </FileButton>
        <button class="last" aria-disabled={pictures.value.length === 0} onClick={() => tryPictures([])}>
          Clear
        </button>
      </>
    )}
  </div>
)

/** Every one of several files, with its answer. */
const Strip = (): VNode => (
  <div class="strip" role="group" aria-label="Pictures that were tried">
    {answers.value.map((answer, at) => (
      <button
        aria-pressed={at === chosen.value}
        title={(pictures.value[at] as File).name}
        onClick={() => (chosen.value = at)}
      >
        <Thumbnail look={'look' in answer ? answer.look : undefined} />
        <span>{headlineOf(answer)}</span>
      </button>
    ))}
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
    {answers.value.length > 1 ? <Strip /> : hasSamples() && <Samples />}
  </>
)
