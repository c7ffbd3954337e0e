// `npm run mutate`. Stryker copies these files to a sandbox and writes every mutant there, each behind a switch in the
// environment. So the specs are bundled once, and most mutants cost one start of Node: the quickest specs run first.
const BUNDLE = 'spec/bundle'
const STAGES = ['^met-', '^training-pinned', '^equations-']

export default {
  mutate: ['lib/equations/*.ts', 'lib/met/*.ts'],
  ignorePatterns: ['/*', '!/lib', '!/spec', '!/package.json', '!/tsconfig.json'],
  buildCommand: [
    'esbuild spec/met/*.spec.ts spec/lab/pinned.spec.ts spec/equations/eq-*.spec.ts spec/equations/vectors.spec.ts',
    '--bundle --splitting --format=esm --platform=node --entry-names=[dir]-[name]',
    `--external:uvu --external:sharp --external:piscina --external:gpu.js --external:webgpu --outdir=${BUNDLE}`,
  ].join(' '),
  commandRunner: { command: STAGES.map((files) => `uvu ${BUNDLE} "${files}" --bail`).join(' && ') },
  concurrency: 1,
  cleanTempDir: 'always',
  timeoutMS: 60_000,
  reporters: ['clear-text', 'progress-append-only'],
  thresholds: { high: 95, low: 90, break: 90 },
}
