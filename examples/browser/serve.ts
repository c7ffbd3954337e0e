// `npm run browser` serves the example on this machine only. `npm run browser -- 9000` chooses the port.
import { context } from 'esbuild'
import { site } from './site.js'

const host = '127.0.0.1'
const { port } = await (await context(site)).serve({ host, ...(process.argv[2] && { port: Number(process.argv[2]) }) })
console.log(`Open http://${host}:${port}/ (Ctrl-C stops the server)`)
