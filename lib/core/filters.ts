/** A filter's height at a distance from its centre, which is 0 from `support` on. */
export interface Filter {
  readonly support: number
  readonly height: (distance: number) => number
}

/** Keys's cubic convolution. Pillow's has a = −0.5. */
export const cubic = (a: number): Filter => ({
  support: 2,
  height: (x) => (x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0),
})

/** The source pixels of one target, and their shares, from `from` pixels to `to`. The filter widens when it shrinks. */
export const sharesOf = (
  { support, height }: Filter,
  from: number,
  to: number,
  target: number,
): { readonly first: number; readonly shares: Float64Array } => {
  const scale = from / to
  const stretch = Math.max(scale, 1)
  const centre = (target + 0.5) * scale
  const first = Math.max(Math.trunc(centre - support * stretch + 0.5), 0)
  const shares = new Float64Array(Math.min(Math.trunc(centre + support * stretch + 0.5), from) - first)
  let total = 0
  for (let at = 0; at < shares.length; at++) {
    total += shares[at] = height(Math.abs((first + at - centre + 0.5) * (1 / stretch)))
  }
  for (let at = 0; at < shares.length; at++) shares[at] /= total
  return { first, shares }
}
