// `npm run mutate`. Stryker copies these files to a sandbox and writes every mutant into lib/equations there, each
// behind a switch in the environment. So the specs are bundled once, and a mutant costs one start of Node.
const BUNDLE = 'spec/bundle'

export default {
  mutate: ['lib/equations/*.ts'],
  ignorePatterns: ['/*', '!/lib', '!/spec', '!/package.json', '!/tsconfig.json'],
  buildCommand: [
    'esbuild spec/equations/eq-*.spec.ts spec/equations/vectors.spec.ts',
    `--bundle --splitting --format=esm --platform=node --external:uvu --outdir=${BUNDLE}`,
  ].join(' '),
  commandRunner: { command: `uvu ${BUNDLE} spec.js --bail` },
  concurrency: 1,
  cleanTempDir: 'always',
  timeoutMS: 60_000,
  reporters: ['clear-text', 'progress-append-only'],
  thresholds: { high: 95, low: 95, break: 95 },
}
