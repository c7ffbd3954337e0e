// "How MET decides": from the evidence for each class to the answer that was given.
import type { Decision } from 'meta-evidential-transformer'
import { PAPER_EPSILON } from 'meta-evidential-transformer/equations'
import type { VNode } from 'preact'
import { useEffect } from 'preact/hooks'
import { answer, epsilon, stepsQuery } from '../state/answers.js'
import { Algorithm, MOST_CLASSES, Step } from './algorithm.js'
import { brief, percent } from './parts.js'
import { OVERRULES } from './verdict.js'

interface BarProps {
  readonly name: string
  readonly share: number
  readonly text: string
  readonly kind?: string
}

const Bar = ({ name, share, text, kind = '' }: BarProps): VNode => (
  <>
    <span title={name}>{name}</span>
    <span class={`bar ${kind}`} style={{ '--share': share }} />
    <span>{text}</span>
  </>
)

const Opinion = ({
  classes,
  decision,
}: {
  readonly classes: readonly string[]
  readonly decision: Decision
}): VNode => {
  const { evidence, belief, vacuity, score, scoreName, threshold, nearest, rejection } = decision
  const places = [...evidence.keys()].sort((a, b) => evidence[b] - evidence[a]).slice(0, MOST_CLASSES)
  const [N, total, isByEvidence] = [evidence.length, evidence.reduce((a, b) => a + b), scoreName === 'evidential']
  const overrule = OVERRULES[rejection ?? '']?.slice(0, -1)
  return (
    <ol class="steps">
      <Step
        title="Evidence"
        equation="e"
        words={`How much the picture speaks for each class.${N > MOST_CLASSES ? ' These have the most.' : ''}`}
      >
        <div class="lines evidence" id="evidence">
          {places.map((n) => (
            <Bar name={classes[n]} share={evidence[n] / evidence[places[0]]} text={brief(evidence[n])} />
          ))}
        </div>
      </Step>
      <Step
        title="Beliefs and vacuity"
        equation="Eq. 2"
        words={`With S = all the evidence + one for each class = ${brief(total)} + ${N}, a belief is e / S. The vacuity, ${N} / S, is the share that no evidence claims: it is high when the picture is like no class.`}
      >
        <div class="lines evidence" id="beliefs">
          {places.map((n) => (
            <Bar name={classes[n]} share={belief[n]} text={percent(belief[n])} />
          ))}
          <Bar name="vacuity" share={vacuity} text={percent(vacuity)} kind="vacuity" />
        </div>
      </Step>
      <Step
        title="The answer"
        equation={isByEvidence ? 'ln(vacuity / largest belief)' : `the score “${scoreName}”`}
        words={
          isByEvidence
            ? 'At a threshold of 0 the longest bar wins, and the vacuity stands for “unknown”.'
            : 'This project decides by the score that it was made with, and not by the beliefs.'
        }
      >
        <p class="formula" id="own-score">
          {overrule ?? `score ${brief(score)} ${score <= threshold ? '≤' : '>'} threshold ${brief(threshold)}`}, so{' '}
          <b>{rejection ? 'unknown' : nearest}</b>
        </p>
      </Step>
    </ol>
  )
}

export const Explanation = (): VNode => {
  useEffect(() => () => void (epsilon.value = undefined), [])
  const { classes = [], decision } = (epsilon.value !== undefined && answer.value) || {}
  return (
    <details
      class="panel"
      onToggle={({ currentTarget }) => (epsilon.value = currentTarget.open ? PAPER_EPSILON : undefined)}
    >
      <summary>
        <h2>How MET decides</h2>
      </summary>
      {decision && classes.length > 0 ? (
        <div class="explanation">
          <div>
            <h3>The answer that was given</h3>
            <Opinion classes={classes} decision={decision} />
          </div>
          {stepsQuery.value && <Algorithm />}
        </div>
      ) : (
        <p>Teach a class and try a picture to see it.</p>
      )}
    </details>
  )
}
