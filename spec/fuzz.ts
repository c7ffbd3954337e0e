// npm run fuzz -- [ROUNDS] [SEED]
import { fuzz, READERS } from './support/fuzz.js'

const [rounds = 20_000, seed = Date.now()] = process.argv.slice(2).map(Number)
console.log(`seed ${seed}`)
for (const name of Object.keys(READERS)) console.log(name, await fuzz(name, rounds, seed))
