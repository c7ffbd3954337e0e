import { wasm } from '../../compute/wasm/index.js'
import { attempt, type Outcome } from '../../core/failure.js'
import type { Gradients } from '../training/gradients.js'
import { measureShard, type Shard } from '../training/shard.js'

export default (shard: Shard): Outcome<Gradients> => attempt(() => measureShard(wasm, shard))
