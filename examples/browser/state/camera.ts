// The webcam. One frame is with the worker at a time, so the answer follows the picture as fast as the machine allows.
import { computed, effect } from '@preact/signals'
import { addExamples, newId } from '../project.js'
import { glance, picture, recording, subject } from './answers.js'
import { edit, modelKey } from './history.js'
import { ready } from './model.js'
import { complain, dismiss, messageOf } from './notice.js'
import { admit, LACKS } from './teaching.js'

export const stream = computed(() => (subject.value instanceof MediaStream ? subject.value : undefined))

const release = (camera?: MediaStream): void => camera?.getTracks().forEach((track) => track.stop())

// The camera is on only while it is the subject.
effect(() => {
  const camera = stream.value
  return () => release(camera)
})

export const stopCamera = (): void => void (subject.value = undefined)

export const startCamera = async (facingMode = 'user'): Promise<void> => {
  stopCamera()
  dismiss()
  const key = modelKey.value
  try {
    if (!isSecureContext) throw new Error('the page must be served over HTTPS, or from this machine')
    const started = await navigator.mediaDevices.getUserMedia({ video: { facingMode, width: 640, height: 480 } })
    started.getVideoTracks()[0].onended = stopCamera
    if (key === modelKey.value) subject.value = started
    else release(started)
  } catch (error) {
    complain(`The camera cannot be used: ${messageOf(error)}.`)
  }
}

const FRAME_MILLISECONDS = 100

/** Tries the frames of a video for as long as its camera is on. */
export const watch = async (video: HTMLVideoElement, camera: MediaStream): Promise<void> => {
  const tryFrame = async (key: string): Promise<void> => {
    // A camera that is starting or stopping has no frame to give.
    const frame = await createImageBitmap(video).catch(() => undefined)
    if (frame) await glance(key, frame, camera).finally(() => frame.close())
  }
  video.srcObject = camera
  while (stream.value === camera) {
    const pause = new Promise((wake) => setTimeout(wake, FRAME_MILLISECONDS))
    if (ready.value && !document.hidden) await tryFrame(ready.value.key).catch((error) => complain(messageOf(error)))
    await pause
  }
}

/** Adds each frame to a class until the function that it gives is called. The briefest press adds one. */
export const record = (classId: string): (() => void) => {
  if (!stream.value || !ready.value) complain(stream.value ? 'The model is not ready yet.' : 'Start the camera first.')
  if (!stream.value || !ready.value || recording.value) return () => {}
  const [camera, step] = [stream.value, newId()]
  recording.value = classId
  const unsubscribe = picture.subscribe((frame) => {
    if (frame === undefined || stream.value !== camera) return
    if (frame.lack) complain(`Nothing was recorded: the camera’s picture ${LACKS[frame.lack]}.`)
    else edit('recording', addExamples(admit([frame]), classId), step)
  })
  return () => {
    unsubscribe()
    recording.value = undefined
  }
}
