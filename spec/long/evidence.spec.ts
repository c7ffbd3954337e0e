import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { inventedEpisodes } from '../../scripts/evidence/episodes.js'
import { openSource } from '../../scripts/evidence/sources.js'
import { designsRow, faultsRow, rankingRow, shippedRow } from '../../scripts/evidence/tables.js'
import { evidenceWeightsFor } from '../../lib/met/evidence/index.js'
import { realPath } from '../support/real-data.js'
import { longTest } from './support.js'

// The share of right answers that ee2f996's default gave on the same test classes.
for (const [source, before] of Object.entries({ 'groceries.dinov2-small': 0.729, 'clinc150.minilm': 0.744 })) {
  longTest(`the shipped evidence keeps its promises on ${source}`, async () => {
    const { test: pool } = await openSource({ data: realPath('data'), cache: '' }, source)
    const sitting = { pool, network: evidenceWeightsFor(), tasks: 40 }
    const figures = { ...shippedRow(sitting), ...(await rankingRow(sitting)), ...faultsRow(sitting) }
    const promises = {
      right: figures.shipped >= before,
      calibrated: figures['shipped error'] <= 0.1,
      ranking: figures.AUROC >= figures['adaptive AUROC'] - 0.005,
      accuracy: figures.accuracy >= figures['adaptive accuracy'] - 0.005,
      taught: figures['taught: rejected'] >= 0.7 && figures['taught: known lost'] <= 0.08,
      wrong: figures['wrong: rejection lost'] <= 0.1,
      bursts: figures['bursts: right lost'] <= 0.01,
    }
    for (const [name, isKept] of Object.entries(promises)) assert.ok(isKept, `${name}: ${JSON.stringify(figures)}`)
  })
}

longTest('every design learns to answer on invented classes that it has not met', () => {
  const episodes = inventedEpisodes(120)
  // Always answering "unknown" is right for just over half of the queries.
  for (const right of Object.values(designsRow(episodes.slice(0, 500), episodes.slice(500))))
    assert.ok(right > 0.7, `${right}`)
})

test.run()
