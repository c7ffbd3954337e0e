import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { createServer } from 'node:http'
import { delimiter, dirname, extname, join } from 'node:path'
import { chromium } from 'playwright-core'
import { onlyIf } from './skip.js'

const NAMES = ['chromium', 'chromium-browser', 'google-chrome']

/** The browser named by CHROMIUM, or the first on PATH. */
export const chromiumPath =
  process.env.CHROMIUM ||
  NAMES.flatMap((name) => (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name))).find(
    existsSync,
  )

/** Declares a test that needs Chromium, or reports that it was skipped. */
export const withChromium = (test) => onlyIf(chromiumPath, test, 'install Chromium or set CHROMIUM to run it')

const softwareVulkan =
  chromiumPath &&
  ['.', '../lib/chromium', '../lib/chromium-browser']
    .map((folder) => join(dirname(realpathSync(chromiumPath)), folder, 'vk_swiftshader_icd.json'))
    .find(existsSync)

/** An environment in which Node has a WebGPU adapter without a GPU: the Vulkan loader and driver that Chromium ships. */
export const softwareGpuEnvironment = softwareVulkan && {
  ...process.env,
  VK_DRIVER_FILES: softwareVulkan,
  VK_ICD_FILENAMES: softwareVulkan,
  LD_LIBRARY_PATH: dirname(softwareVulkan),
}

const SOFTWARE_GPU = [
  '--enable-unsafe-webgpu',
  '--enable-unsafe-swiftshader',
  '--use-angle=swiftshader',
  '--use-webgpu-adapter=swiftshader',
]

/** Headless Chromium, as Playwright's `Browser`. With `gpu`, WebGL2 and WebGPU run on its software renderer. */
export const launchChromium = ({ gpu = false, flags = [] } = {}) =>
  chromium.launch({
    executablePath: chromiumPath,
    args: ['--disable-quic', ...(gpu ? SOFTWARE_GPU : ['--disable-gpu']), ...flags],
  })

const TYPES = {
  '': 'text/html',
  '.css': 'text/css',
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
}

/**
 * Serves `files` on loopback and gives `{ url, close }`. A key is a path such as `/` or `/app.js`; a value is the
 * text or bytes, or `{ file }` for a file on disk. `headers` go with every response.
 */
export const serve = async (files, headers = {}) => {
  const server = createServer(({ url }, response) => {
    const path = url.split('?')[0]
    if (!Object.hasOwn(files, path)) return void response.writeHead(404).end()
    response.writeHead(200, { 'content-type': TYPES[extname(path)] ?? 'application/octet-stream', ...headers })
    response.end(files[path].file ? readFileSync(files[path].file) : files[path])
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() }
}
