// Drives the studio in Chromium as a user would, against the built command and a hub on loopback.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { basename, join } from 'node:path'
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

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8')

const userOf = (page) => {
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
  const transfer = async (type, selector, paths) => {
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
    await settle()
  }
  const choose = async (name, paths) => {
    const [chooser] = await Promise.all([page.waitForEvent('filechooser'), button(name).click()])
    await chooser.setFiles(paths)
    await settle()
  }
  return {
    ...{ page, settle, texts, button, press, transfer, choose },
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
        const tooWide = [...document.querySelectorAll('html, .panel, table')].filter(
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
