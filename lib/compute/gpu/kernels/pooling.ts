import { pooledShape, stridesOf, type Shape } from '../../../core/shape.js'
import { kernel, type Lazy } from '../graph.js'
import { eachPart, joined, partsOf } from './parts.js'
import { coordinates, eachNumber, HERE, strided } from './source.js'

/** Declares the square whose top left is at `corner`, as n0 … n3 in reading order, and its `largest`. */
const readSquare = (maps: Shape, corner: string): string => {
  const [, down, across] = stridesOf(maps)
  const reads = [0, across, down, down + across].map((step, n) => `const n${n} = maps[${corner} + ${step}];`)
  return `${reads.join('\n')}\nconst largest = Math.max(Math.max(n0, n1), Math.max(n2, n3));`
}

const pooled = (maps: Lazy): Lazy => {
  const shape = pooledShape(maps.shape)
  const [image, down, across] = stridesOf(maps.shape)
  const corner = strided(HERE, shape, [image, 2 * down, 2 * across, 1])
  return kernel(shape, { maps }, () => eachNumber('largest', readSquare(maps.shape, corner)))
}

const unpooled = ({ upstream, maps }: Readonly<Record<'upstream' | 'maps', Lazy>>): Lazy => {
  const [, height, width, channels] = pooledShape(maps.shape)
  const [, down, across] = stridesOf(maps.shape)
  const [image, y, x, channel] = coordinates(HERE, maps.shape)
  const square = `((${image} * ${height} + quot(y, 2)) * ${width} + quot(x, 2)) * ${channels} + ${channel}`
  const statements = `
    const y = ${y};
    const x = ${x};
    const lower = rem(y, 2);
    const right = rem(x, 2);
    ${readSquare(maps.shape, `${HERE} - whole(lower) * ${down} - whole(right) * ${across}`)}
    let winner = 3;
    if (n2 === largest) { winner = 2; }
    if (n1 === largest) { winner = 1; }
    if (n0 === largest) { winner = 0; }
    let gradient = 0;
    if (winner === lower * 2 + right && y < ${2 * height} && x < ${2 * width}) {
      gradient = upstream[${square}];
    }`
  return kernel(maps.shape, { upstream, maps }, () => eachNumber('gradient', statements))
}

export const maxPool = (maps: Lazy): Lazy => joined(partsOf(maps).map(pooled))

export const maxPoolGradient = (upstream: Lazy, maps: Lazy): Lazy => joined(eachPart({ upstream, maps }, unpooled))
