// `npm run mutate`. Stryker writes every mutant into a copy of the files, each behind a switch, so one bundle serves all.
export default {
  mutate: ['lib/equations/*.ts', 'lib/met/*.ts'],
  ignorePatterns: ['/*', '!/lib', '!/spec', '!/package.json', '!/tsconfig.json'],
  buildCommand: [
    'esbuild spec/mutant-specs.ts --bundle --format=esm --platform=node --outfile=spec/bundle/specs.js',
    '--alias:uvu=./spec/mutant-runner.js --alias:uvu/assert=uvu/assert --external:uvu/assert --external:fast-check',
    '--ignore-annotations --external:sharp --external:piscina --external:gpu.js --external:webgpu',
  ].join(' '),
  plugins: ['./spec/mutant-runner.js'],
  testRunner: 'uvu',
  coverageAnalysis: 'perTest',
  disableTypeChecks: false,
  // Each load of the bundle stays in memory.
  maxTestRunnerReuse: 100,
  concurrency: 1,
  cleanTempDir: 'always',
  timeoutMS: 120_000,
  dryRunTimeoutMinutes: 20,
  reporters: ['clear-text', 'progress-append-only'],
  clearTextReporter: { logTests: false, reportTests: false },
  thresholds: { high: 95, low: 90, break: 90 },
}
