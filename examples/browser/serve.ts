// `npm run browser` builds the page afresh and runs `met studio`. `npm run browser -- 9000` chooses the port.
import '../../scripts/studio.js'

process.argv.splice(2, Infinity, 'studio', ...process.argv.slice(2).flatMap((port) => ['--port', port]))
await import(new URL('../../bin/met.js', import.meta.url).href)
