// For whoever has a GPU: checks it against wasm, times it beside the WebGPU peers, and prints a table to share.
// `--software` tries the script itself, at tiny sizes, where there is no GPU. Its times mean nothing.
import { spawnSync } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { createRequire } from 'node:module'
import { cpus } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { build } from 'esbuild'
import { chromium } from 'playwright-core'
import { chromiumPath, launchChromium, serve, softwareGpuEnvironment } from '../spec/support/browser.js'
import { workloadOf, type Row } from './gpu/contest.js'
import { onnxModel } from './peers/onnx-model.js'

const { software } = parseArgs({ options: { software: { type: 'boolean', default: false } } }).values
const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url))

const inNode = (): Row[] => {
  const env = software ? softwareGpuEnvironment || process.env : process.env
  const command = ['--import', 'tsx', here('gpu/in-node.ts'), String(software)]
  const { stdout, status } = spawnSync(process.execPath, command, { env, stdio: ['ignore', 'pipe', 'inherit'] })
  return status === 0 ? (JSON.parse(String(stdout)) as Row[]) : [{ library: 'all', problem: 'the process failed' }]
}

const inPage = async (): Promise<Row[]> => {
  if (!chromiumPath) return [{ library: 'all', problem: 'no Chromium was found: set CHROMIUM to its path' }]
  const { outputFiles } = await build({
    ...{ entryPoints: [here('gpu/in-page.ts')], bundle: true, format: 'esm', write: false },
    external: ['onnxruntime-node'],
    alias: { 'onnxruntime-web': 'onnxruntime-web/webgpu' },
  })
  const runtime = dirname(createRequire(import.meta.url).resolve('onnxruntime-web'))
  const parts = readdirSync(runtime).filter((file) => file.startsWith('ort-wasm'))
  const site = await serve({
    '/': '<script type="module" src="app.js"></script>',
    '/app.js': outputFiles[0].contents,
    '/model.onnx': onnxModel(workloadOf(software).encoder),
    ...Object.fromEntries(parts.map((file) => [`/${file}`, { file: join(runtime, file) }])),
  })
  // A headless browser is seldom given the real GPU.
  const visible = {
    executablePath: chromiumPath,
    headless: false,
    args: ['--enable-unsafe-webgpu', '--enable-features=Vulkan'],
  }
  try {
    const browser = await (software ? launchChromium({ gpu: true }) : chromium.launch(visible))
    const page = await browser.newPage()
    await page.goto(`${site.url}/?${software}`)
    return await page.evaluate<Row[]>('globalThis.rows').finally(() => browser.close())
  } catch (error) {
    return [{ library: 'all', problem: (error as Error).message.split('\n')[0] }]
  } finally {
    site.close()
  }
}

const places = { Node: inNode(), page: await inPage() }
const { encoder, images } = workloadOf(software)
const line = (...cells: unknown[]): void => console.log(`| ${cells.join(' | ')} |`)

console.log(
  `ResNet-12 (${encoder.backbone.widths}) on pictures [${images.shape}]. ${cpus()[0].model}, Node ${process.versions.node}.`,
)
if (software) console.log('This is a software renderer, so the times mean nothing.')
console.log()
line('Place', 'Library', 'Job', 'Pictures a second', '× one thread of wasm', 'Differs from wasm by')
line(...Array<string>(6).fill('---'))
for (const [place, rows] of Object.entries(places)) {
  for (const { library, job = '', perSecond, speedUp, difference, problem } of rows) {
    line(
      place,
      library,
      job,
      perSecond?.toFixed(1) ?? '',
      speedUp?.toFixed(2) ?? '',
      problem ?? difference?.toExponential(1),
    )
  }
}
const ours = Object.values(places)
  .flat()
  .filter(({ library }) => library.startsWith('met gpu'))
process.exitCode = ours.length > 0 && ours.every(({ problem }) => problem === undefined) ? 0 : 1
