// Writes a backbone as an ONNX model, so that no model file has to be downloaded or kept.
import protobuf from 'protobufjs'
import type { StageTools } from '../../lib/backbones/architecture.js'
import { architectures, stagesOf } from '../../lib/backbones/backbone.js'
import type { Encoder } from '../../lib/backbones/embed.js'
import type { Named } from '../../lib/core/collections.js'
import type { Tensor } from '../../lib/core/tensor.js'
import { fold } from './fold.js'

/** The fields of onnx.proto that these graphs use, under their numbers there. */
const { root } = protobuf.parse(`
  syntax = "proto2";
  message Model { optional int64 irVersion = 1; optional Graph graph = 7; repeated Opset opsets = 8; }
  message Opset { optional int64 version = 2; }
  message Graph {
    repeated Node nodes = 1; optional string name = 2; repeated Weight weights = 5;
    repeated Port inputs = 11; repeated Port outputs = 12;
  }
  message Node { repeated string inputs = 1; repeated string outputs = 2; optional string op = 4; repeated Attribute attributes = 5; }
  message Attribute { optional string name = 1; optional float real = 2; repeated int64 integers = 8; optional int32 kind = 20; }
  message Weight { repeated int64 shape = 1; optional int32 element = 2; optional string name = 8; optional bytes data = 9; }
  message Port { optional string name = 1; optional Type type = 2; }
  message Type { optional TensorType tensor = 1; }
  message TensorType { optional int32 element = 1; optional Shape shape = 2; }
  message Shape { repeated Axis axes = 1; }
  message Axis { optional int64 length = 1; optional string name = 2; }
`)

const FLOAT32 = 1
const ATTRIBUTE_KINDS = { real: 1, integers: 7 }

const attribute = ([name, value]: [string, number | readonly number[]]): object =>
  typeof value === 'number'
    ? { name, kind: ATTRIBUTE_KINDS.real, real: value }
    : { name, kind: ATTRIBUTE_KINDS.integers, integers: value }

const port = (name: string, lengths: readonly number[]): object => ({
  name,
  type: { tensor: { element: FLOAT32, shape: { axes: [{ name: 'n' }, ...lengths.map((length) => ({ length }))] } } },
})

/** A model from `images` [n, channels, size, size] to `features` [n, d], with batch norm folded. */
export const onnxModel = ({ model, backbone, preprocessing: { size }, width }: Encoder): Uint8Array => {
  const nodes: object[] = []
  const weights: object[] = []
  const node = (
    op: string,
    inputs: readonly string[],
    attributes: Named<number | readonly number[]> = {},
    output = `${op}${nodes.length}`,
  ): string => {
    nodes.push({ op, inputs, outputs: [output], attributes: Object.entries(attributes).map(attribute) })
    return output
  }
  const weight = (name: string, shape: readonly number[], values: Float32Array): string => {
    weights.push({ name, shape, element: FLOAT32, data: new Uint8Array(values.buffer) })
    return name
  }
  const activate = (x: string, slope: number): string =>
    slope === 1 ? x : slope === 0 ? node('Relu', [x]) : node('LeakyRelu', [x], { alpha: slope })
  const halve = (x: string): string => node('MaxPool', [x], { kernel_shape: [2, 2], strides: [2, 2] })

  const tools: StageTools<string> = {
    apply: (layer, maps, { residual, slope, pool }) => {
      const { convolution, inputs, outputs, side, stride } = layer
      const { filters, bias } = fold(model.weights, layer)
      const convolved = node(
        'Conv',
        [
          maps,
          weight(`${convolution}.weight`, [outputs, inputs, side, side], filters),
          weight(`${convolution}.bias`, [outputs], bias),
        ],
        { strides: [stride, stride], pads: new Array<number>(4).fill(side >> 1) },
      )
      if (residual === undefined) return pool ? halve(activate(convolved, slope)) : activate(convolved, slope)
      // An activation that cannot fuse with a convolution is cheaper after the pooling, and gives the same values.
      const sum = node('Add', [convolved, residual])
      return activate(pool ? halve(sum) : sum, slope)
    },
    dropout: (maps) => maps,
    dropBlock: (maps) => maps,
  }
  const maps = stagesOf(backbone).reduce((before, { run }) => run(tools, before), 'images')
  const pooling = model.settings.pooling ?? architectures[backbone.name].pooling
  node('Flatten', [node(pooling === 'max' ? 'GlobalMaxPool' : 'GlobalAveragePool', [maps])], {}, 'features')

  const ports = { inputs: [port('images', [backbone.channels, size, size])], outputs: [port('features', [width])] }
  const graph = { name: backbone.name, nodes, weights, ...ports }
  return root
    .lookupType('Model')
    .encode({ irVersion: 8, opsets: [{ version: 17 }], graph })
    .finish()
}

/** Images [n, height, width, channels] in the model's layout, [n, channels, height, width]. */
export const channelsFirst = ({ shape: [n, height, width, channels], data }: Tensor): Tensor => {
  const pixels = height * width
  const moved = new Float32Array(data.length).map((_, at) => {
    const plane = Math.floor(at / pixels)
    return data[(Math.floor(plane / channels) * pixels + (at % pixels)) * channels + (plane % channels)]
  })
  return { shape: [n, channels, height, width], data: moved }
}
