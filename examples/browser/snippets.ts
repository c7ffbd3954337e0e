export const FILE_NAME = 'classifier.met'

/** The few lines that use an exported file, by where they run. */
export const SNIPPETS = {
  'In a terminal': `npx met classify ${FILE_NAME} picture.jpg`,

  'In Node': `import { classify, unwrap } from 'meta-evidential-transformer'
import { loadClassifier, readPicture } from 'meta-evidential-transformer/node'

const classifier = unwrap(await loadClassifier('${FILE_NAME}'))
const picture = unwrap(await readPicture('picture.jpg'))
console.log(unwrap(await classify(classifier, picture)).label ?? 'unknown')`,

  'In a page': `import { classify, unwrap } from 'meta-evidential-transformer'
import { fetchClassifier } from 'meta-evidential-transformer/hub'

const bytes = await (await fetch('${FILE_NAME}')).arrayBuffer()
const classifier = unwrap(await fetchClassifier(bytes))
const picture = document.querySelector('img, canvas, video')
console.log(unwrap(await classify(classifier, picture)).label ?? 'unknown')`,
}
