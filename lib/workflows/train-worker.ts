import { wasm } from '../backends/wasm/index.js'
import { attempt, type Result } from '../core/failure.js'
import type { Measured } from '../training/gradients.js'
import { measureShard, type Shard } from '../training/shard.js'

export default (shard: Shard): Result<Measured> => attempt(() => measureShard(wasm, shard))
