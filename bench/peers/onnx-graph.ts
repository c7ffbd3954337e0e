// Writes ONNX models, so that no model file has to be downloaded or kept.
import protobuf from 'protobufjs'
import type { Named } from '../../lib/core/collections.js'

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
  message Attribute {
    optional string name = 1; optional float real = 2; optional int64 integer = 3; repeated int64 integers = 8;
    optional int32 kind = 20;
  }
  message Weight { repeated int64 shape = 1; optional int32 element = 2; optional string name = 8; optional bytes data = 9; }
  message Port { optional string name = 1; optional Type type = 2; }
  message Type { optional TensorType tensor = 1; }
  message TensorType { optional int32 element = 1; optional Shape shape = 2; }
  message Shape { repeated Axis axes = 1; }
  message Axis { optional int64 length = 1; optional string name = 2; }
`)

export const ELEMENTS = { Float32Array: 1, Uint8Array: 2, Int8Array: 3, BigInt64Array: 7 }
const ATTRIBUTE_KINDS = { real: 1, integer: 2, integers: 7 }

type Attribute = number | bigint | readonly number[]

const attribute = ([name, value]: [string, Attribute]): object => {
  const kind = typeof value === 'number' ? 'real' : typeof value === 'bigint' ? 'integer' : 'integers'
  return { name, kind: ATTRIBUTE_KINDS[kind], [kind]: typeof value === 'bigint' ? Number(value) : value }
}

const port = (name: string, lengths: readonly number[]): object => {
  const axes = [{ name: 'n' }, ...lengths.map((length) => ({ length }))]
  return { name, type: { tensor: { element: ELEMENTS.Float32Array, shape: { axes } } } }
}

/** Each call adds to a graph, and gives the name of what it added. A `bigint` is an integer attribute. */
export interface GraphWriter {
  readonly node: (op: string, inputs: readonly string[], attributes?: Named<Attribute>) => string
  readonly outputsOf: (op: string, inputs: readonly string[], count: number) => string[]
  readonly weight: (shape: readonly number[], values: Float32Array | Uint8Array | Int8Array | BigInt64Array) => string
}

/** A model from `images` [n, …input] to `features` [n, width]. */
export const writeGraph = (
  input: readonly number[],
  width: number,
  compute: (writer: GraphWriter, images: string) => string,
): Uint8Array => {
  const [nodes, weights]: object[][] = [[], []]
  const add = (op: string, inputs: readonly string[], count: number, attributes: Named<Attribute> = {}): string[] => {
    const outputs = Array.from({ length: count }, (_, at) => `${op}${nodes.length}.${at}`)
    nodes.push({ op, inputs, outputs, attributes: Object.entries(attributes).map(attribute) })
    return outputs
  }
  const features = compute(
    {
      node: (op, inputs, attributes) => add(op, inputs, 1, attributes)[0],
      outputsOf: add,
      weight: (shape, values) => {
        const [name, element] = [`weight${weights.length}`, ELEMENTS[values[Symbol.toStringTag]]]
        weights.push({
          name,
          shape,
          element,
          data: new Uint8Array(values.buffer, values.byteOffset, values.byteLength),
        })
        return name
      },
    },
    'images',
  )
  nodes.push({ op: 'Flatten', inputs: [features], outputs: ['features'] })
  const ports = { inputs: [port('images', input)], outputs: [port('features', [width])] }
  const graph = { name: 'backbone', nodes, weights, ...ports }
  return root
    .lookupType('Model')
    .encode({ irVersion: 8, opsets: [{ version: 17 }], graph })
    .finish()
}
