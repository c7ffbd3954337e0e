import type { VNode } from 'preact'
import { history, projectId, redo, showProject, undo } from '../state/history.js'
import { openFile } from '../state/teaching.js'
import { Export } from './export.js'
import { FileButton, Icon } from './parts.js'

const Travel = ({ name }: { readonly name: 'undo' | 'redo' }): VNode => {
  const [verb, act, steps] =
    name === 'undo' ? (['Undo', undo, history.value.past] as const) : (['Redo', redo, history.value.future] as const)
  const title = `${verb} ${steps.at(-1)?.what ?? ''}`
  // Unlike `disabled`, this keeps the focus on the button when the last step has been taken.
  return (
    <button class="quiet" aria-label={verb} title={title} aria-disabled={steps.length === 0} onClick={act}>
      <Icon name={name} />
    </button>
  )
}

export const Header = (): VNode => (
  <header>
    <h1>
      MET <span>Studio</span>
    </h1>
    <nav aria-label="Projects">
      {history.value.projects.map(({ id, name }) => (
        <a key={id} href={`#${id}`} aria-current={id === projectId.value && 'page'} onClick={() => showProject(id)}>
          {name}
        </a>
      ))}
    </nav>
    <div class="tools">
      <Travel name="undo" />
      <Travel name="redo" />
      <FileButton input={{}} onFiles={([file]) => openFile(file)}>
        Open
      </FileButton>
      <Export />
    </div>
  </header>
)
