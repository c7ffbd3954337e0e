// Installs the package outside the checkout, which needs the npm registry. MET_INSTALL lists the routes: tarball, git.
import { spawnSync } from 'node:child_process'
import { existsSync, lstatSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { writeSamples } from '../../examples/glyphs/samples.js'
import { checkImports, NAME, npm, output, ROOT, writeFiles } from '../support/consumer.js'
import { commandOf, installedProject, tarball, withInstall } from '../support/installed.js'

const route = (name) => withInstall(name, test)

const installed = async (source, ...flags) => {
  const project = installedProject(source, ...flags)
  const toy = 'label,x,y\ncat,1,0\ncat,0.9,0.1\ndog,0,1\ndog,0.1,0.9\n'
  writeFiles(project, { 'toy.csv': toy, 'queries.csv': 'x,y\n0.95,0.05\n-50,-50\n' })
  await writeSamples(project)
  return project
}

const labelsFrom = (project, enrolment, ...queries) => {
  output(project, process.execPath, commandOf(project), 'enrol', ...enrolment, '--out', 'c.met')
  const { results } = JSON.parse(
    output(project, process.execPath, commandOf(project), 'classify', 'c.met', ...queries, '--json'),
  )
  return results.map(({ label }) => label)
}

const assertRefusal = (project, args, message) => {
  const { status, stderr } = spawnSync(process.execPath, [commandOf(project), ...args], {
    cwd: project,
    encoding: 'utf8',
  })
  assert.match(stderr, message)
  assert.equal([status, stderr.trimEnd().split('\n').length], [2, 1], stderr)
}

const checkMainJob = (project) => {
  const queries = ['queries/spiral.png', 'queries/ladder.png']
  assert.equal(labelsFrom(project, ['known', '--model', 'characters'], ...queries), ['spiral', null])
  const program = `
    import { unwrap } from '${NAME}'
    import { classifyFiles, enrolFiles, loadModel } from '${NAME}/node'
    const classifier = unwrap(await enrolFiles('known', { model: unwrap(await loadModel('characters')) }))
    console.log(JSON.stringify(unwrap(await classifyFiles(classifier, ${JSON.stringify(queries)})).map(({ label }) => label)))`
  assert.is(output(project, process.execPath, '--input-type=module', '-e', program), '["spiral",null]\n')
  // The help loads every command, and so every dependency that one needs.
  assert.match(npm(project, 'exec', '--no', '--', 'met', '--help'), /enrol/)
  checkImports(project)
}

route('tarball')('publint and attw pass', () => {
  npm(ROOT, 'exec', '--no', '--', 'publint', 'run', tarball(), '--strict')
  npm(ROOT, 'exec', '--no', '--', 'attw', tarball())
})

route('tarball')('the tarball, installed with scripts off, runs the main job and says that it has no GPU', async () => {
  const project = await installed(tarball(), '--ignore-scripts')
  checkMainJob(project)
  assertRefusal(project, ['classify', 'c.met', 'queries', '--backend', 'gpu'], /GPU|gpu\.js/)
})

let bare

const withoutOptionalPackages = () => (bare ??= installed(tarball(), '--ignore-scripts', '--omit=optional'))

route('tarball')('without optional packages the install is at most 30 packages and 30 MB', async () => {
  const modules = join(await withoutOptionalPackages(), 'node_modules')
  const packages = Object.keys(JSON.parse(readFileSync(join(modules, '.package-lock.json'), 'utf8')).packages)
  const bytes = readdirSync(modules, { recursive: true }).reduce(
    (sum, path) => sum + lstatSync(join(modules, path)).size,
    0,
  )
  console.log(`measured: the install is ${packages.length} packages and ${(bytes / 1e6).toFixed(1)} MB`)
  assert.ok(packages.includes(`node_modules/${NAME}`))
  assert.ok(packages.length <= 30, packages.join(' '))
  assert.ok(bytes <= 30e6, `${bytes} bytes`)
  assert.match(readFileSync(join(modules, NAME, 'dist/LICENCES.txt'), 'utf8'), /^commander \d[^]*Permission is hereby/m)
})

route('tarball')('without optional packages features work, and pictures say what to install', async () => {
  const project = await withoutOptionalPackages()
  assert.not.ok(existsSync(join(project, 'node_modules/sharp')))
  assert.equal(labelsFrom(project, ['toy.csv'], 'queries.csv'), ['cat', null])
  assertRefusal(project, ['enrol', 'known', '--model', 'characters', '--out', 'd.met'], /npm install sharp/)
})

route('git')('the last commit, installed from a git URL, runs the main job', async () => {
  checkMainJob(await installed(`git+${pathToFileURL(ROOT)}`))
})

test.run()
