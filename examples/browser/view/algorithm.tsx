// The paper's Algorithm 2, step by step, on the picture that is being tried.
import type { ComponentChildren, VNode } from 'preact'
import { epsilon, steps } from '../state/answers.js'
import type { Steps as Shown } from '../worker/steps.js'
import { brief } from './parts.js'

export const MOST_CLASSES = 6
const FEATURES_SHOWN = 40

interface StepProps {
  readonly title: string
  readonly equation: string
  readonly words: ComponentChildren
  readonly children?: ComponentChildren
}

export const Step = ({ title, equation, words, children }: StepProps): VNode => (
  <li>
    <h4>
      {title} <span class="note">{equation}</span>
    </h4>
    <p class="note">{words}</p>
    {children}
  </li>
)

const Features = ({ name, row }: { readonly name: string; readonly row: readonly number[] }): VNode => (
  <>
    <span>{name}</span>
    <span class="features">
      {row.slice(0, FEATURES_SHOWN).map((value) => (
        <i style={{ '--share': 0.5 + Math.tanh(value) / 2 }} />
      ))}
    </span>
  </>
)

interface AttentionProps {
  readonly caption: string
  readonly matrix: readonly number[][]
  readonly places: readonly number[]
  readonly nameAt: (n: number) => string
}

const Attention = ({ caption, matrix, places, nameAt }: AttentionProps): VNode => (
  <table class="attention">
    <caption class="note">{caption}</caption>
    <tbody>
      {places.map((row) => (
        <tr>
          <th scope="row">{nameAt(row)}</th>
          {places.map((column) => (
            <td style={{ '--share': Math.min(1, matrix[row][column]) }}>
              {matrix[row][column].toFixed(matrix[row][column] < 10 ? 2 : 0)}
            </td>
          ))}
        </tr>
      ))}
    </tbody>
  </table>
)

const List = ({ shown }: { readonly shown: Shown }): VNode => {
  const { classes, evidence, nearest, attention, evr, ratio = 1, score, threshold } = shown
  const places = [...classes.keys()].sort((a, b) => evidence[b] - evidence[a]).slice(0, MOST_CLASSES)
  const nameAt = (n: number): string => (classes[n] === nearest ? 'this picture' : classes[n])
  const cut = classes.length > MOST_CLASSES ? ` Only the ${MOST_CLASSES} nearest classes are shown.` : ''
  return (
    <ol class="steps">
      <Step
        title="Prototypes"
        equation="Eq. 4"
        words={`A class is the mean of its examples’ features. Here are the first few.${cut}`}
      >
        <div class="lines">
          <Features name="this picture" row={shown.query} />
          {places.map((n) => (
            <Features name={classes[n]} row={shown.prototypes[n]} />
          ))}
        </div>
      </Step>
      <Step
        title="Evidence"
        equation="Eq. 6, 12"
        words="The prototypes attend to each other, and evidence is one over the distance."
      >
        <div class="lines evidence">
          {places.map((n) => (
            <>
              <span>{classes[n]}</span>
              <span class="bar" style={{ '--share': evidence[n] / evidence[places[0]] }} />
              <span>{evidence[n].toPrecision(2)}</span>
            </>
          ))}
        </div>
      </Step>
      <Step
        title="How hard the task is"
        equation="Eq. 13"
        words="The evidence-to-variance ratio of your examples sets the factor r."
      >
        <p class="formula" id="ratio">
          {evr === undefined
            ? 'r = 1, until a class has two examples'
            : `r = ε / EVR = ${brief(ratio * evr)} / ${brief(evr)} = ${brief(ratio)}`}
        </p>
      </Step>
      <Step
        title="Attention"
        equation="Eq. 8, 14"
        words={`The picture takes the place of ${nearest}, and r scales its attention to the other classes and theirs to it. The framed cell is its attention to itself, which Eq. 14 leaves alone, so r shifts weight between the picture and the rest. Columns are in the rows’ order.`}
      >
        <div class="matrices">
          <Attention caption="Before" matrix={attention?.before ?? []} places={places} nameAt={nameAt} />
          <Attention caption="After" matrix={attention?.after ?? []} places={places} nameAt={nameAt} />
        </div>
      </Step>
      <Step
        title="Score"
        equation="Algorithm 2"
        words="The farther the picture has moved the set of prototypes, the stranger it is."
      >
        <p class="formula" id="paper-score">
          score {brief(score)} {score <= threshold ? '≤' : '>'} threshold {brief(threshold)}, so{' '}
          <b>{score <= threshold ? nearest : 'unknown'}</b>
        </p>
      </Step>
    </ol>
  )
}

const Epsilon = ({ value }: { readonly value: number }): VNode => (
  <label class="epsilon">
    <span class="formula">ε = {value}</span>
    <input
      type="range"
      aria-label="Epsilon"
      aria-valuetext={String(value)}
      {...{ min: 0, max: 4, step: 0.1, value: Math.log10(value) }}
      onInput={({ currentTarget }) => (epsilon.value = Number((10 ** currentTarget.valueAsNumber).toPrecision(2)))}
    />
  </label>
)

export const Algorithm = (): VNode => (
  <div>
    <h3>For comparison: the paper’s Algorithm 2</h3>
    <p class="note">As printed, on your examples, with untrained attention. It plays no part in the answer.</p>
    {epsilon.value !== undefined && <Epsilon value={epsilon.value} />}
    {steps.last.value && <List shown={steps.last.value} />}
  </div>
)
