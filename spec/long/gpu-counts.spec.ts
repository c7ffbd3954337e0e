import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { test } from 'uvu'
import * as assert from 'uvu/assert'

// The device that counts refuses any buffer beyond WebGPU's default limits.
test("a device gets 16 pictures a pass, and the paper's episode fits 4 GiB", () => {
  const script = fileURLToPath(new URL('../../bench/gpu-counts.ts', import.meta.url))
  const counts = JSON.parse(execFileSync(process.execPath, ['--import', 'tsx', script, '--json']))
  assert.equal([counts.transformerPicturesPerPass, counts.transformerBuffersPerWarmPass], [16, 0])
  // Twelve blocks of six products, two norms, attention, GELU, two scales and two sums, and a few at either end.
  assert.ok(counts.transformerLaunchesPerPass <= 12 * 14 + 10, JSON.stringify(counts))
  assert.ok(counts.episodePeakBytes < 4 * 2 ** 30, JSON.stringify(counts))
})

test.run()
