import { wasm } from '../../compute/wasm/index.js'
import { attempt, type Outcome } from '../../core/failure.js'
import type { Gradients } from './gradients.js'
import { measureShard, type Shard } from './shard.js'

export default (shard: Shard): Outcome<Gradients> => attempt(() => measureShard(wasm, shard))
