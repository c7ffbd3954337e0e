import { buildSync } from 'esbuild'
import { launchChromium, serve } from './browser.js'
import { NAME, ROOT } from './consumer.js'

/** What `work` gives in a page that has the core and the hub's entry as `met`, as they are installed in `project`. */
export const inPage = async (work, argument, { project = ROOT, files = {} } = {}) => {
  const contents = `import * as core from '${NAME}'; import * as hub from '${NAME}/hub'; globalThis.met = { ...core, ...hub }`
  const [{ text }] = buildSync({ stdin: { contents, resolveDir: project }, bundle: true, write: false }).outputFiles
  // The compiler of the specs names each function with this.
  const html = '<meta charset="utf-8"><script>__name = (f) => f</script><script src="/met.js"></script>'
  const [site, browser] = [await serve({ '/': html, '/met.js': text, ...files }), await launchChromium()]
  try {
    const page = await browser.newPage()
    await page.goto(site.url)
    return await page.evaluate(work, typeof argument === 'function' ? argument(site.url) : argument)
  } finally {
    await browser.close()
    site.close()
  }
}
