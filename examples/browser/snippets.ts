export const FILE_NAME = 'classifier.met'

/** The library as one file, which a page can import with no bundler. */
export const BUNDLE = 'met.js'

/** One thing to do in the folder that holds the classifier. */
export type Instruction =
  | { readonly download: string }
  | { readonly save: string; readonly code: string }
  | { readonly run: string; readonly note?: string }

const PROGRAM = `import { classify, unwrap } from 'meta-evidential-transformer'
import { loadClassifier, readPicture } from 'meta-evidential-transformer/node'

const classifier = unwrap(await loadClassifier('${FILE_NAME}'))
const picture = unwrap(await readPicture('picture.jpg'))
console.log(unwrap(await classify(classifier, picture)).label ?? 'unknown')`

const PAGE = `<!doctype html>
<img src="picture.jpg" width="300"> <output></output>
<script type="module">
  import { classify, fetchClassifier, unwrap } from './${BUNDLE}'

  const bytes = await (await fetch('${FILE_NAME}')).arrayBuffer()
  const classifier = unwrap(await fetchClassifier(bytes))
  const picture = document.querySelector('img')
  await picture.decode()
  const { label } = unwrap(await classify(classifier, picture))
  document.querySelector('output').value = label ?? 'unknown'
</script>`

/** The package is on no registry. `met studio` hands it out, and a checkout can make it. */
const install = (tarball?: string): Instruction[] =>
  tarball === undefined
    ? [
        {
          run: 'npm install --prefix . ./meta-*.tgz',
          note: 'First copy here the file that “npm pack” makes in a checkout.',
        },
      ]
    : [{ download: tarball }, { run: `npm install --prefix . ./${tarball}` }]

/** The ways to use an exported file. Each is whole by itself. */
export const recipesFor = (tarball?: string): Record<string, readonly Instruction[]> => ({
  'In a terminal': [...install(tarball), { run: `npx met classify ${FILE_NAME} picture.jpg` }],
  'In Node': [...install(tarball), { save: 'classify.mjs', code: PROGRAM }, { run: 'node classify.mjs' }],
  'In a page': [
    { download: BUNDLE },
    { save: 'index.html', code: PAGE },
    {
      run: 'npx --yes http-server -a 127.0.0.1',
      note: 'Open the address that it prints. Any other web server will do.',
    },
  ],
})
