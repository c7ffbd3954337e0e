import type { ComponentChildren, VNode } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import { recording } from '../state/answers.js'
import { record } from '../state/camera.js'
import { teachCurrent } from '../state/teaching.js'
import { once } from './parts.js'

interface Props {
  readonly classId: string
  readonly name: string
  readonly class?: string
  readonly children: ComponentChildren
}

/** Adds the picture that is being tried to a class. */
export const AddButton = ({ classId, name, ...button }: Props): VNode => (
  <button
    aria-label={`Add the picture to ${name}`}
    title={`Add the picture to ${name}`}
    onClick={once(() => teachCurrent(classId))}
    {...button}
  />
)

/** Records the camera's frames for as long as it is held, by a pointer or a key. */
export const HoldButton = ({ classId, name, ...button }: Props): VNode => {
  const stop = useRef<(() => void) | undefined>(undefined)
  const press = (): void => void (stop.current ??= record(classId))
  const release = (): void => {
    stop.current?.()
    stop.current = undefined
  }
  useEffect(() => release, [])
  return (
    <button
      aria-label={`Hold to record ${name}`}
      title={`Hold to record ${name}`}
      data-recording={recording.value === classId}
      onPointerDown={(event) => {
        if (event.button !== 0) return
        event.currentTarget.setPointerCapture(event.pointerId)
        press()
      }}
      onLostPointerCapture={release}
      onKeyDown={(event) => {
        if (event.key !== ' ' && event.key !== 'Enter') return
        event.preventDefault()
        press()
      }}
      onKeyUp={(event) => {
        event.preventDefault()
        release()
      }}
      onBlur={release}
      // A screen reader clicks without pressing, and a long touch would open a menu.
      onClick={({ detail }) => detail === 0 && record(classId)()}
      onContextMenu={(event) => event.preventDefault()}
      {...button}
    />
  )
}
