// Pictures that can be selected, by pointer or by keyboard.
import type { Signal } from '@preact/signals'
import type { ComponentChildren, TargetedKeyboardEvent, VNode } from 'preact'

export interface Option {
  readonly id: string
  readonly children: ComponentChildren
  readonly 'aria-label'?: string
  readonly 'aria-current'?: boolean
  readonly class?: string
  readonly title?: string
}

interface Props {
  readonly label: string
  readonly options: readonly Option[]
  readonly marked: Signal<readonly string[]>
  /** Delete was pressed on this one. */
  readonly onDelete: (id: string) => void
  readonly onVisit?: (id: string) => void
}

export const Listbox = ({ label, options, marked, onDelete, onVisit }: Props): VNode => {
  const toggle = (id: string): void => {
    marked.value = marked.value.includes(id) ? marked.value.filter((other) => other !== id) : [...marked.value, id]
    onVisit?.(id)
  }
  const onKeyDown = (event: TargetedKeyboardEvent<HTMLElement>, id: string): void => {
    const { key, currentTarget } = event
    if (key === ' ' || key === 'Enter') toggle(id)
    else if (key === 'Delete' || key === 'Backspace') onDelete(id)
    else if (key === 'Escape') marked.value = []
    else if (/^Arrow(Right|Down)$/.test(key)) (currentTarget.nextSibling as HTMLElement | null)?.focus()
    else if (/^Arrow(Left|Up)$/.test(key)) (currentTarget.previousSibling as HTMLElement | null)?.focus()
    else return
    event.preventDefault()
  }
  return (
    <div role="listbox" aria-label={label} aria-multiselectable aria-orientation="horizontal">
      {options.map(({ id, ...option }, at) => (
        <div
          key={id}
          role="option"
          tabIndex={at === 0 ? 0 : -1}
          aria-selected={marked.value.includes(id)}
          onClick={() => toggle(id)}
          onKeyDown={(event) => onKeyDown(event, id)}
          {...option}
        />
      ))}
    </div>
  )
}
