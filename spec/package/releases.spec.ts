// Opens the files that each release in spec/fixtures/releases saved. `npm run record` adds one.
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { linkedProject, ROOT } from '../support/consumer.js'
import { answerOf, commandOf, QUESTIONS } from './saved-files.js'

const RELEASES = join(ROOT, 'spec/fixtures/releases')

/** Equal, but for float32's rounding, which differs between processors. */
const assertAlike = (found, expected, path) => {
  if (typeof expected === 'number') {
    assert.ok(
      Math.abs(found - expected) <= 1e-4 * Math.max(1, Math.abs(expected)),
      `${path}: ${found}, not ${expected}`,
    )
  } else if (typeof expected === 'object' && expected !== null) {
    assert.equal(Object.keys(found), Object.keys(expected), path)
    for (const key of Object.keys(expected)) assertAlike(found[key], expected[key], `${path}[${key}]`)
  } else assert.is(found, expected, path)
}

for (const release of readdirSync(RELEASES)) {
  const project = linkedProject()
  cpSync(join(RELEASES, release), project, { recursive: true })
  const read = (file) => readFileSync(join(project, file), 'utf8')

  for (const [kind, answer] of Object.entries(JSON.parse(read('answers.json')))) {
    test(`the ${kind} that ${release} saved: the answers are the same`, () => {
      assertAlike(answerOf(commandOf(ROOT), project, QUESTIONS[kind]), answer, kind)
    })
  }
}

test('the checkpoints of a27a801 go on, with an initial model or without', () => {
  const project = linkedProject()
  cpSync(join(RELEASES, 'a27a801'), project, { recursive: true })
  const brief = ['epochs=2', 'episodes=2', 'validationEpisodes=2'].flatMap((setting) => ['--set', setting])
  for (const [out, ...init] of [['fresh'], ['continued', '--init', 'paper.safetensors']]) {
    const flags = ['--split', 'split.csv', '--preset', 'paper', ...brief, ...init, '--out', join(project, out)]
    commandOf(ROOT)(project, 'train', 'features.csv', ...flags)
    assert.not.ok(existsSync(join(project, `${out}.checkpoint`)))
  }
})

test.run()
