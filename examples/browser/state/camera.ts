// The webcam. One frame is with the worker at a time, so the answer follows the picture as fast as the machine allows.
import { signal } from '@preact/signals'
import { addExample } from '../project.js'
import { pictures, pouring, sights, tryPictures } from './answers.js'
import { edit, projectId } from './history.js'
import { ready } from './model.js'
import { complain, messageOf, refuse } from './notice.js'

export const stream = signal<MediaStream>()

export const stopCamera = (): void => {
  stream.value?.getTracks().forEach((track) => track.stop())
  stream.value = undefined
}

projectId.subscribe(stopCamera)

export const startCamera = async (facingMode = 'user'): Promise<void> => {
  stopCamera()
  const id = projectId.value
  try {
    if (!isSecureContext) throw new Error('the page must be served over HTTPS, or from this machine')
    const started = await navigator.mediaDevices.getUserMedia({ video: { facingMode, width: 640, height: 480 } })
    started.getVideoTracks()[0].onended = stopCamera
    stopCamera()
    stream.value = started
    if (id !== projectId.value) stopCamera()
  } catch (error) {
    complain(`The camera cannot be used: ${messageOf(error)}.`)
  }
}

const FRAME_MILLISECONDS = 100

/** Tries the frames of a video until the function that it gives is called. */
export const watch = (video: HTMLVideoElement): (() => void) => {
  let isWatching = true
  const tryFrame = async (): Promise<void> => {
    const [before] = pictures.value
    const isWaiting = before instanceof ImageBitmap && !sights.value.value && !sights.error.value
    if (isWaiting || !ready.value || document.hidden) return
    // A camera that is starting or stopping has no frame to give.
    const frame = await createImageBitmap(video).catch(() => undefined)
    if (frame === undefined || !isWatching) return frame?.close()
    tryPictures([frame])
    if (before instanceof ImageBitmap) before.close()
  }
  const keepTrying = async (): Promise<void> => {
    while (isWatching) await Promise.all([tryFrame(), new Promise((wake) => setTimeout(wake, FRAME_MILLISECONDS))])
  }
  void keepTrying()
  return () => {
    isWatching = false
    if (pictures.value[0] instanceof ImageBitmap) tryPictures([])
  }
}

/** The class that frames are being added to. */
export const recording = signal<string>()

/** Adds each frame to a class until the function that it gives is called. The briefest press adds one. */
export const record = (classId: string): (() => void) => {
  if (!stream.value || !ready.value) refuse(stream.value ? 'The model is not ready yet.' : 'Start the camera first.')
  if (!stream.value || !ready.value || recording.value) return () => {}
  const gesture = Symbol()
  recording.value = classId
  pouring.value++
  const unsubscribe = sights.last.subscribe((last) => {
    const sight = stream.value && last?.sources[0] instanceof ImageBitmap ? last.seen.at(0) : undefined
    if (sight && 'look' in sight) edit('recording', addExample(classId, sight.look), { gesture })
    else if (sight) complain('The camera sees nothing, so nothing was recorded.')
  })
  return () => {
    unsubscribe()
    recording.value = undefined
    pouring.value--
  }
}
