import type { VNode } from 'preact'
import { kind, projectId } from '../state/history.js'
import { Batch } from './batch.js'
import { Classes, Strangers } from './classes.js'
import { Explanation } from './explanation.js'
import { Header } from './header.js'
import { Stage } from './stage.js'
import { Threshold } from './threshold.js'
import { Verdict } from './verdict.js'

export const App = (): VNode => (
  <>
    <Header />
    <main class={kind.value} key={projectId.value}>
      <section class="panel try" aria-label="Try">
        <Stage />
        <Verdict />
      </section>
      <div class="work">
        <Batch />
        <Classes />
        <Strangers />
        <Threshold />
        <Explanation />
      </div>
    </main>
  </>
)
