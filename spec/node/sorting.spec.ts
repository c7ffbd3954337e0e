import fs, { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { basename, join } from 'node:path'
import { test } from 'uvu'
import * as assert from 'uvu/assert'
import { range } from '../../lib/core/collections.js'
import { listExamples, renameClass, unwrap } from '../../lib/entries/index.js'
import { learnMoves, sortFiles } from '../../lib/entries/node.js'
import { foldersOf } from '../../lib/node/inbox/places.js'
import { assertRefused } from '../support/classifiers.js'
import { scratch } from '../support/command.js'
import { folderOf } from '../support/files.js'
import { inboxOf, knowing, treeOf } from '../support/inbox.js'

const pets = await knowing({ cat: 'cat', dog: 'dog' })
const withFoxes = await knowing({ cat: 'cat', dog: 'dog', fox: 'fox' })
const fates = (counts) => ({ copied: 0, moved: 0, unchanged: 0, left: 0, unreadable: [], ...counts })

test('nothing is overwritten, dates are kept, and sorting again changes nothing', async () => {
  const files = { 'a/1.jpg': 'cat 1', 'b/1.jpg': 'cat 2', 'c/1.jpg': 'fox 1' }
  const { inbox, root, sort } = inboxOf(files, folderOf({ 'cat/1.jpg': 'there' }))
  utimesSync(join(inbox, 'c/1.jpg'), 1e9, 1e9)
  assert.equal(await sort(pets), fates({ copied: 3 }))
  const first = treeOf(root, true)
  assert.equal(await sort(pets), fates({ unchanged: 3 }))
  assert.equal(treeOf(root, true), first)
  assert.equal(treeOf(root), {
    'cat/1.jpg': 'there',
    'cat/1 (2).jpg': 'cat 1',
    'cat/1 (3).jpg': 'cat 2',
    'unknown/1.jpg': 'fox 1',
  })
  assert.is(statSync(join(root, 'unknown/1.jpg')).mtimeMs, 1e12)
})

test('each label has a folder of its own inside the root, whatever it is called', () => {
  const FOLDERS = {
    ...{ Cat: 'Cat', cat: 'cat (2)', 'pets/dog': 'pets/dog', Unknown: 'Unknown (class)' },
    ...{ 'unknown/x': 'unknown (class)/x', '../up': '__/up', '/top': '_/top', 'a:b\\c\n': 'a_b_c_', nul: 'nul_' },
  }
  assert.equal(foldersOf(Object.keys(FOLDERS)), Object.values(FOLDERS))
})

test('sidecars and RAW twins travel with their picture, under its name', async () => {
  const family = (text) => ({ 'IMG.JPG': text, 'IMG.DNG': `raw ${text}`, 'IMG.JPG.xmp': `xmp ${text}` })
  const inside = (folder, files, stem = 'IMG') =>
    Object.entries(files).map(([name, text]) => [`${folder}/${name.replace('IMG', stem)}`, text])
  const both = (a, b, stem) => Object.fromEntries([...inside(a, family('fox 1')), ...inside(b, family('fox 2'), stem)])
  const { root, sort, move } = inboxOf(both('a', 'b'))
  await sort(pets)
  assert.equal(treeOf(root), both('unknown', 'unknown', 'IMG (2)'))
  move('unknown/IMG (2).JPG', 'dog/mine.JPG')
  assert.equal(await sort(withFoxes), fates({ moved: 1, left: 1 }))
  assert.equal(treeOf(root), both('fox', 'dog', 'mine'))
})

test('a copy that was moved, renamed, edited, annotated or deleted stays so, and an untouched one follows its answer', async () => {
  const { root, sort, move } = inboxOf(Object.fromEntries(range(7).map((n) => [`${n}.jpg`, `fox ${n}`])))
  await sort(pets)
  move('unknown/1.jpg', 'mine/1.jpg')
  move('unknown/2.jpg', 'unknown/two.jpg')
  writeFileSync(join(root, 'unknown/3.jpg'), 'fox 3, retouched')
  writeFileSync(join(root, 'unknown/4.xmp'), 'five stars')
  rmSync(join(root, 'unknown/5.jpg'))
  move('unknown/6.jpg', 'cat/6.jpg')
  await sort(pets)
  move('cat/6.jpg', 'unknown/6.jpg')
  const { 'unknown/0.jpg': untouched, ...theirs } = treeOf(root)
  assert.equal(await sort(withFoxes), fates({ moved: 1, left: 6 }))
  assert.equal(treeOf(root), { ...theirs, 'fox/0.jpg': untouched })
})

test('a picture that someone else put among the answers is neither copied again nor moved', async () => {
  const { root, sort } = inboxOf(
    { '1.jpg': 'cat 1', '2.jpg': 'fox 1' },
    folderOf({ 'dog/x.jpg': 'cat 1', 'unknown/2.jpg': 'fox 1' }),
  )
  for (const classifier of [pets, withFoxes]) assert.equal(await sort(classifier), fates({ left: 2 }))
  assert.equal(treeOf(root), { 'dog/x.jpg': 'cat 1', 'unknown/2.jpg': 'fox 1' })
})

test('an emptied folder is filled again', async () => {
  const { root, sort } = inboxOf({ '1.jpg': 'cat 1' })
  await sort(pets)
  rmSync(join(root, 'cat'), { recursive: true })
  assert.equal(await sort(pets), fates({ copied: 1 }))
})

const STRANGERS = { 'a.jpg': 'fox 1', 'b.jpg': 'owl 1', 'c.jpg': 'fox 2', 'd.jpg': 'eel 1', 'e.jpg': 'owl 2' }

test('alike unknowns get a folder, which stays without the option and goes when they are known', async () => {
  const { root, sort } = inboxOf(STRANGERS)
  await sort(pets, { groupUnknown: true })
  await sort(pets)
  const others = { 'unknown/like-b/b.jpg': 'owl 1', 'unknown/like-b/e.jpg': 'owl 2', 'unknown/d.jpg': 'eel 1' }
  assert.equal(treeOf(root), { 'unknown/like-a/a.jpg': 'fox 1', 'unknown/like-a/c.jpg': 'fox 2', ...others })
  await sort(withFoxes, { groupUnknown: true })
  assert.equal(treeOf(root), { 'fox/a.jpg': 'fox 1', 'fox/c.jpg': 'fox 2', ...others })
  assert.not(existsSync(join(root, 'unknown/like-a')))
})

/** The label of each example that came from a file, by the file's name. */
const taughtIn = (classifier) =>
  Object.fromEntries(
    listExamples(classifier).flatMap(({ id, label }) => (id.endsWith('.jpg') ? [[basename(id), label]] : [])),
  )

test('moves by hand are learned, once, and their likes follow them', async () => {
  const { root, sort, move } = inboxOf({
    ...STRANGERS,
    'f.jpg': 'cat 1',
    'g.jpg': 'cat 2',
    'h.jpg': 'fox 3',
    'i.jpg': 'dog 1',
  })
  await sort(pets, { groupUnknown: true })
  assert.is(unwrap(await learnMoves(pets, root)), pets)
  move('unknown/like-a/a.jpg', 'fox/one.jpg')
  move('unknown/like-a/c.jpg', 'fox/c.jpg')
  writeFileSync(join(root, 'fox/c.jpg'), 'fox 20')
  move('unknown/like-b', 'unknown/owl')
  move('cat/f.jpg', 'unknown/f.jpg')
  move('dog/i.jpg', 'dog/renamed.jpg')
  writeFileSync(join(root, 'dog/foreign.jpg'), 'eel 2')
  const heard = []
  const wiser = unwrap(await learnMoves(pets, root, { onWarning: ({ message }) => heard.push(message) }))
  assert.equal(taughtIn(wiser), { 'one.jpg': 'fox', 'c.jpg': 'fox', 'b.jpg': 'owl', 'e.jpg': 'owl', 'f.jpg': null })
  assert.match(heard.join(), /foreign\.jpg is a picture that was never sorted/)
  assert.is(unwrap(await learnMoves(wiser, root)), wiser)
  await sort(wiser)
  assert.equal(readdirSync(join(root, 'fox')).sort(), ['c.jpg', 'h.jpg', 'one.jpg'])

  move('unknown/f.jpg', 'cat/f.jpg')
  const renamed = unwrap(await learnMoves(unwrap(await renameClass(wiser, 'fox', 'vixen')), root))
  assert.equal([renamed.classes, taughtIn(renamed)['f.jpg']], [['cat', 'dog', 'owl', 'vixen'], 'cat'])
})

test('originals inside the sorted folder teach nothing, and a folder that was never sorted into is refused', async () => {
  const root = folderOf({ 'new/1.jpg': 'cat 1' })
  assertRefused(await learnMoves(pets, root), { _tag: 'TooLittleData' }, /nothing has been sorted/)
  unwrap(await sortFiles(pets, join(root, 'new'), root))
  assert.is(unwrap(await learnMoves(pets, root)), pets)
})

test('the target is not read as input, and one that cannot be written is refused before any work', async () => {
  const inbox = folderOf({ '1.jpg': 'cat 1', '1.AAE': 'edits', file: 'text', 'clash/dog': 'text' })
  const root = join(inbox, 'sorted')
  assert.equal(unwrap(await sortFiles(pets, inbox, root)), fates({ copied: 1 }))
  const everything = ['1.AAE', '1.jpg', 'sorted'].map((name) => join(inbox, name))
  for (const queries of [inbox, everything])
    assert.equal(unwrap(await sortFiles(pets, queries, root)), fates({ unchanged: 1 }))
  assertRefused(await sortFiles(pets, root, root), { _tag: 'BadOptions' }, /into itself/)
  for (const target of ['file', 'file/below', 'clash']) {
    const outcome = await sortFiles(pets, inbox, join(inbox, target), { onProgress: () => assert.unreachable() })
    assertRefused(outcome, { _tag: 'Unwritable' })
  }
})

/** Calls `observe` after each call of some of `node:fs`, while `work` runs. */
const watching = async (names, observe, work) => {
  const originals = names
    .map((name) => [name.endsWith('Sync') ? fs : fs.promises, name])
    .map(([api, name]) => [api, name, api[name]])
  for (const [api, name, original] of originals) {
    api[name] = (...args) => {
      const result = original(...args)
      return result instanceof Promise ? result.then(() => observe(name, args)) : (observe(name, args), result)
    }
  }
  syncBuiltinESMExports()
  await work().finally(() => {
    for (const [api, name, original] of originals) api[name] = original
    syncBuiltinESMExports()
  })
}

test('many files of one name cost a few looks at the disk each', async () => {
  const { root, sort } = inboxOf(Object.fromEntries(range(60).map((n) => [`${n}/scan.jpg`, `cat ${n}`])))
  let looks = 0
  await watching(
    ['lstatSync', 'openSync'],
    () => looks++,
    () => sort(pets),
  )
  assert.is(readdirSync(join(root, 'cat')).length, 60)
  assert.ok(looks > 60 && looks < 10 * 60, `${looks}`)
})

test('killed after any step and run again, it ends as an unbroken run does', async () => {
  const { inbox, root, sort, move } = inboxOf({ ...STRANGERS, 'a.MOV': 'live', 'z/a.jpg': 'fox 3' })
  await sort(pets)
  move('unknown/d.jpg', 'dog/d.jpg')
  for (const [name, text] of Object.entries({ 'f.jpg': 'cat 1', 'f.xmp': 'notes' }))
    writeFileSync(join(inbox, name), text)
  const remains = []
  const keepRemains = (step, [path, draft]) => {
    const copy = remains[remains.push(scratch()) - 1]
    cpSync(root, copy, { recursive: true, filter: (path) => !path.endsWith('.lock') })
    // The step may have been only half done.
    const cut = { copyFile: draft, appendFileSync: path }[step]?.replace(root, '')
    if (cut === undefined) return
    cpSync(copy, remains[remains.push(scratch()) - 1], { recursive: true })
    writeFileSync(join(copy, cut), readFileSync(join(copy, cut)).subarray(0, -2))
  }
  const options = { groupUnknown: true }
  await watching(['appendFileSync', 'copyFile', 'rename'], keepRemains, () => sort(withFoxes, options))
  assert.ok(remains.length > 25)
  const whole = new Set(Object.values(treeOf(inbox)))
  for (const folder of remains) {
    assert.ok(Object.entries(treeOf(folder)).every(([path, text]) => path.includes('/.') || whole.has(text)))
    unwrap(await sortFiles(withFoxes, inbox, folder, options))
    assert.equal(treeOf(folder, true), treeOf(root, true))
  }
})

test.run()
