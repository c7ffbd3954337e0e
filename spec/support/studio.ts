// Drives the studio in Chromium as a user would, against the built command and a hub on loopback.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { basename, dirname, join } from 'node:path'
import sharp from 'sharp'
import * as assert from 'uvu/assert'
import { MAIN, scratch } from './command.js'

export const NARROW_MODEL = 'hf:owner/narrow'

/** An environment whose only hub is `endpoint`, with a cache of its own. */
export const hubEnvironment = (endpoint) => {
  const home = scratch()
  return { ...process.env, HF_ENDPOINT: endpoint, HF_HOME: home, HF_HUB_CACHE: join(home, 'hub'), HF_HUB_OFFLINE: '' }
}

/** Runs `studio` of the command at `main` on a free port, and gives `{ url, close }`. */
export const startStudioOf = async (main, env, ...flags) => {
  const server = spawn(process.execPath, [main, 'studio', '--port', '0', ...flags], {
    env,
    stdio: ['ignore', 'pipe', 2],
  })
  process.on('exit', () => server.kill())
  const [output] = await Promise.race([once(server.stdout, 'data'), once(server, 'exit')])
  return { url: String(output).match(/http\S+/)[0], close: () => server.kill() }
}

export const startStudio = (env, ...flags) => startStudioOf(MAIN, env, ...flags)

/** A disc of one colour on grey, placed by `copy`. */
export const disc = async (path, colour, copy) => {
  const shape = `<circle cx="${40 + 4 * copy}" cy="${50 - 2 * copy}" r="${30 + copy}" fill="${colour}"/>`
  mkdirSync(dirname(path), { recursive: true })
  await sharp(
    Buffer.from(`<svg width="96" height="80"><rect width="96" height="80" fill="#999"/>${shape}</svg>`),
  ).toFile(path)
  return path
}

/** Five examples each in `discs/red` and `discs/blue`, and the queries `red.png`, `blue.png` and `lime.png`. */
export const writeDiscs = async (folder) => {
  const discs = (colour) =>
    Promise.all([0, 1, 2, 3, 4].map((n) => disc(join(folder, `discs/${colour}/${n}.png`), colour, n)))
  const queries = ['red', 'blue', 'lime'].map((colour) => disc(join(folder, `${colour}.png`), colour, 2.5))
  return { red: await discs('red'), blue: await discs('blue'), queries: await Promise.all(queries) }
}

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8')

export const userOf = (page) => {
  /** Waits until the page has no work left. */
  const settle = async () => {
    await page.evaluate('new Promise((resolve) => setTimeout(resolve))')
    await page.waitForFunction(() => document.body.dataset.busy === 'false', undefined, { polling: 25 })
  }
  const texts = async (selector) => {
    await settle()
    return page.locator(selector).allTextContents()
  }
  const button = (name) => page.getByRole('button', { name, exact: true }).last()
  const press = async (name) => {
    await button(name).click()
    await settle()
  }
  /** Fires `drop` or `paste` with these files. */
  const fire = async (type, selector, paths) => {
    const files = paths.map((path) => [basename(path), readFileSync(path, 'base64')])
    await page.locator(selector).evaluate(
      (target, [type, files]) => {
        const data = new DataTransfer()
        for (const [name, bytes] of files) data.items.add(new File([Uint8Array.fromBase64(bytes)], name))
        const init = { bubbles: true, dataTransfer: data, clipboardData: data }
        target.dispatchEvent(type === 'drop' ? new DragEvent(type, init) : new ClipboardEvent(type, init))
      },
      [type, files],
    )
  }
  const transfer = (...parts) => fire(...parts).then(settle)
  const choose = async (name, paths) => {
    const [chooser] = await Promise.all([page.waitForEvent('filechooser'), button(name).click()])
    await chooser.setFiles(paths)
    await settle()
  }
  return {
    ...{ page, settle, texts, button, press, fire, transfer, choose },
    /** Drops a folder from the disk on the top left of an element. */
    dropFolder: async (selector, folder) => {
      await page.locator(selector).scrollIntoViewIfNeeded()
      const { x, y } = await page.locator(selector).boundingBox()
      const input = await page.context().newCDPSession(page)
      const data = { items: [], files: [folder], dragOperationsMask: 1 }
      for (const type of ['dragEnter', 'dragOver', 'drop'])
        await input.send('Input.dispatchDragEvent', { type, x: x + 9, y: y + 9, data })
      await settle()
    },
    /** Lets the model see `count` more photographs, and holds it there until the function that this gives is called. */
    holdAfter: async (count) => {
      await settle()
      const [worker] = page.workers()
      await worker.evaluate(`{
        const { convertToBlob } = OffscreenCanvas.prototype
        const held = new Promise((release) => (self.release = release))
        let left = ${count}
        OffscreenCanvas.prototype.convertToBlob = async function (options) {
          if (left-- <= 0) await held
          return convertToBlob.call(this, options)
        }
      }; 0`)
      return () => worker.evaluate('self.release()')
    },
    /** The batch's pictures in the order shown, each with its group's title. */
    batch: async () => {
      await settle()
      return page.locator('.batch [role=option]').evaluateAll((tiles) =>
        tiles.map((tile) => ({
          name: tile.title,
          group: tile.closest('.group').querySelector('h3 span').textContent,
          confidence: parseFloat(tile.querySelector('b').textContent),
          tags: Array.from(tile.querySelectorAll('.tag'), (tag) => tag.textContent),
        })),
      )
    },
    tile: (name) => page.locator('.batch').getByTitle(name, { exact: true }),
    teachAs: async (name) => {
      await page.locator('.teach').getByRole('button', { name, exact: true }).click()
      await settle()
    },
    /** Gives the path of the file that a click on `target` saves. */
    download: async (target, folder = scratch()) => {
      const [file] = await Promise.all([page.waitForEvent('download'), target.click()])
      await file.saveAs(join(folder, file.suggestedFilename()))
      return join(folder, file.suggestedFilename())
    },
    /** Moves one finger over an element, through points given as shares of its width and height. */
    swipe: async (selector, points) => {
      await page.locator(selector).evaluate((element) => element.scrollIntoView({ block: 'center' }))
      const { x, y, width, height } = await page.locator(selector).boundingBox()
      const touch = await page.context().newCDPSession(page)
      for (const [at, [across, down]] of points.entries()) {
        const touchPoints = [{ x: x + across * width, y: y + down * height }]
        await touch.send('Input.dispatchTouchEvent', { type: at === 0 ? 'touchStart' : 'touchMove', touchPoints })
      }
      await touch.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] })
      await settle()
    },
    text: async (selector) => (await texts(selector))[0],
    /** Each class's name, with how many examples it shows. */
    classes: async () => {
      await settle()
      const pairs = await page
        .locator('.card')
        .evaluateAll((cards) =>
          cards.map((card) => [card.querySelector('input').value, card.querySelectorAll('[role=option]').length]),
        )
      return Object.fromEntries(pairs)
    },
    addClass: async (name) => {
      await page.getByLabel('Name of a new class').fill(name)
      await press('Add class')
    },
    score: async () => {
      await settle()
      return Number(await page.getAttribute('.nearest', 'data-score'))
    },
    exportTo: async (path) => {
      await press('Export')
      const [download] = await Promise.all([page.waitForEvent('download'), press('Download classifier.met')])
      await download.saveAs(path)
      await press('Close')
    },
    /** What axe-core finds serious or critical, and whatever is wider than the window. */
    obstacles: async () => {
      await page.evaluate(`window.axe || (() => {${AXE}})(), 0`)
      return page.evaluate(async () => {
        const { violations } = await window.axe.run({ resultTypes: ['violations'] })
        const tooWide = [...document.querySelectorAll('html, .panel, table, dialog[open]')].filter(
          (element) => element.scrollWidth > element.clientWidth + 1,
        )
        return [
          ...violations
            .filter(({ impact }) => impact === 'serious' || impact === 'critical')
            .map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
          ...tooWide.map(({ tagName, className }) => `too wide: ${tagName}.${className}`),
        ]
      })
    },
  }
}

/** Runs `use` on a page with empty storage. It fails on an uncaught error, or a request to any other host. */
export const visit = async (browser, url, use, { before, ...options } = {}) => {
  const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, ...options })
  context.setDefaultTimeout(60_000)
  const faults = []
  context.on('weberror', (fault) => faults.push(fault.error().stack))
  context.on('request', (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) faults.push(request.url())
  })
  try {
    await before?.(context)
    const page = await context.newPage()
    await page.goto(url)
    await use(userOf(page))
    assert.equal(faults, [])
  } finally {
    await context.close()
  }
}
