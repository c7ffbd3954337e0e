import type { VNode } from 'preact'
import { nextSteps, undoOrRedo } from '../state/drawing.js'
import { projectId, showProject, type Side } from '../state/history.js'
import { history } from '../state/keeping.js'
import { openFile } from '../state/teaching.js'
import { Export } from './export.js'
import { Messages } from './messages.js'
import { FileButton, Icon } from './parts.js'

const Travel = ({ from, verb }: { readonly from: Side; readonly verb: string }): VNode => {
  const what = nextSteps.value[from]
  // Unlike `disabled`, this keeps the focus on the button when the last step has been taken.
  return (
    <button
      class="quiet"
      aria-label={verb}
      title={`${verb} ${what ?? ''}`}
      aria-disabled={!what}
      onClick={() => undoOrRedo(from)}
    >
      <Icon name={from === 'past' ? 'undo' : 'redo'} />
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
    <Messages />
    <div class="tools">
      <Travel from="past" verb="Undo" />
      <Travel from="future" verb="Redo" />
      <FileButton input={{}} onFiles={([file]) => openFile(file)}>
        Open
      </FileButton>
      <Export />
    </div>
  </header>
)
