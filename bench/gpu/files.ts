import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import sharp from 'sharp'
import { range } from '../../lib/core/collections.js'
import { keyOf, split, uniforms } from '../../lib/core/random.js'
import { filled } from '../../lib/core/tensor.js'
import { encodeSafetensors } from '../../lib/models/safetensors.js'

/** Heights over widths, as a camera roll has them. */
const SHAPES = [3 / 4, 4 / 3, 9 / 16, 1, 3 / 4]

/** A folder of class folders of JPEGs, each a different blur of colours. */
export const writePictures = async (folder: string, classes: number, each: number, width: number): Promise<string> => {
  for (const item of range(classes * each)) {
    const place = join(folder, `class-${item % classes}`)
    mkdirSync(place, { recursive: true })
    const colours = Uint8Array.from(uniforms(split(keyOf(0), item), 8 * 6 * 3), (share) => 256 * share)
    const picture = sharp(colours, { raw: { width: 8, height: 6, channels: 3 } })
    await picture.resize(width, Math.round(width * SHAPES[item % SHAPES.length])).toFile(join(place, `${item}.jpg`))
  }
  return folder
}

/** A folder in the hub's layout with the shapes of DINOv2-small. Counts do not depend on its numbers. */
export const writeBlankTransformer = (folder: string): string => {
  const [d, blocks] = [384, 12]
  const layer = (name: string, outputs: number, ...inputs: number[]): [string, number[]][] => [
    [`${name}.weight`, [outputs, ...inputs]],
    [`${name}.bias`, [outputs]],
  ]
  const block = (at: string): [string, number[]][] => [
    ...['attention.query', 'attention.key', 'attention.value', 'output.dense'].flatMap((name) =>
      layer(`${at}.attention.${name}`, d, d),
    ),
    ...[1, 2].flatMap((n) => layer(`${at}.norm${n}`, d).concat([[`${at}.layer_scale${n}.lambda1`, [d]]])),
    ...layer(`${at}.mlp.fc1`, 4 * d, d),
    ...layer(`${at}.mlp.fc2`, d, 4 * d),
  ]
  const shapes: [string, number[]][] = [
    ['embeddings.cls_token', [1, 1, d]],
    ['embeddings.position_embeddings', [1, 1 + 37 ** 2, d]],
    ...layer('embeddings.patch_embeddings.projection', d, 3, 14, 14),
    ...range(blocks).flatMap((at) => block(`encoder.layer.${at}`)),
    ...layer('layernorm', d),
  ]
  const config = { model_type: 'dinov2', hidden_size: d, num_hidden_layers: blocks, num_attention_heads: 6 }
  const levels = { resample: 3, image_mean: [0.5, 0.5, 0.5], image_std: [0.5, 0.5, 0.5] }
  const pixels = { size: { shortest_edge: 256 }, crop_size: { height: 224, width: 224 }, ...levels }
  const tensors = Object.fromEntries(shapes.map(([name, shape]) => [name, filled(shape, 0.01)]))
  mkdirSync(folder)
  writeFileSync(join(folder, 'config.json'), JSON.stringify({ ...config, patch_size: 14, image_size: 518 }))
  writeFileSync(join(folder, 'preprocessor_config.json'), JSON.stringify(pixels))
  writeFileSync(join(folder, 'model.safetensors'), encodeSafetensors({ tensors, metadata: {} }))
  return folder
}
