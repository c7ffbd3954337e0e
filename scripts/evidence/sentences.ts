// Sentences under text models of the hub. All three are BERTs, whose feature is the mean of the last layer's tokens.
import { wasm } from '../../lib/compute/wasm/index.js'
import { chunksOf, range, type Named } from '../../lib/core/collections.js'
import type { Ops } from '../../lib/core/ops.js'
import { concatRows, takeRows, type Tensor } from '../../lib/core/tensor.js'
import { unit } from '../../lib/met/prototype-scores.js'
import { decodeSafetensors } from '../../lib/models/safetensors.js'

/** Each model, with what it wants before a sentence, and whether its makers scale its features to length 1. */
export const TEXT_MODELS: Named<readonly [string, string, boolean]> = {
  minilm: ['sentence-transformers/all-MiniLM-L6-v2', '', true],
  multilingual: ['sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2', '', false],
  'e5-small': ['intfloat/e5-small-v2', 'query: ', true],
}

const [HEADS, EPSILON] = [12, 1e-12]

/** The features of sentences that have the same count of tokens. */
const bert = <T>(ops: Ops<T>, weights: Named<Tensor>, sentences: readonly number[][]): T => {
  const { add, affineNorm, attend, constant, gelu, mean, reshape, resident } = ops
  const dense = (name: string, x: T): T =>
    ops.dense(x, { weight: weights[`${name}.weight`], bias: weights[`${name}.bias`], precision: 'int16' })
  const norm = (name: string, x: T): T =>
    affineNorm(
      x,
      { scale: resident(weights[`${name}.LayerNorm.weight`]), shift: resident(weights[`${name}.LayerNorm.bias`]) },
      EPSILON,
    )
  const embedded = (kind: string, rows: number[]): T =>
    constant(takeRows(weights[`embeddings.${kind}_embeddings.weight`], rows))
  const [{ length }, words] = [sentences[0], embedded('word', sentences.flat())]
  const places = add(embedded('position', range(length)), embedded('token_type', [0]))
  let x = norm('embeddings', add(reshape(words, [sentences.length, length, ops.shape(words)[1]]), places))
  for (let at = 0; `encoder.layer.${at}.output.dense.bias` in weights; at++) {
    const layer = `encoder.layer.${at}`
    const [queries, keys, values] = ['query', 'key', 'value'].map((part) => dense(`${layer}.attention.self.${part}`, x))
    const joined = (name: string, y: T): T => norm(`${layer}.${name}`, add(x, dense(`${layer}.${name}.dense`, y)))
    x = joined('attention.output', attend({ queries, keys, values }, HEADS, 'float32'))
    x = joined('output', gelu(dense(`${layer}.intermediate.dense`, x)))
  }
  return mean(x, 1)
}

/** [sentences, d] */
export const embedSentences = async (backbone: string, sentences: readonly string[]): Promise<Tensor> => {
  const [name, prefix, isUnit] = TEXT_MODELS[backbone]
  const tokenizer = await (await import('@huggingface/transformers')).AutoTokenizer.from_pretrained(name)
  const response = await fetch(`https://huggingface.co/${name}/resolve/main/model.safetensors`)
  if (!response.ok) throw new Error(`the hub answered ${response.status} for ${name}`)
  const { tensors } = decodeSafetensors(new Uint8Array(await response.arrayBuffer()))
  const tokens = sentences.map((sentence) => tokenizer.encode(prefix + sentence))
  const batches = [...new Set(tokens.map(({ length }) => length))].flatMap((length) =>
    chunksOf(
      range(tokens.length).filter((j) => tokens[j].length === length),
      32,
    ),
  )
  const parts = batches.map((batch) =>
    wasm.run((ops) => {
      const features = bert(
        ops,
        tensors,
        batch.map((j) => tokens[j]),
      )
      return ops.read(isUnit ? unit(ops, features) : features)
    }),
  )
  const order = batches.flat()
  return takeRows(
    concatRows(parts),
    range(order.length).map((j) => order.indexOf(j)),
  )
}
