// Node 20 has no Float16Array, and its polyfill takes seconds over a data set's worth of numbers.

export const LARGEST_HALF = 65504

/** The value of the last bit, for each exponent field. Subnormal numbers share that of the least normal ones. */
const STEPS = /* @__PURE__ */ Float64Array.from({ length: 31 }, (_, exponent) => 2 ** (Math.max(exponent, 1) - 25))

/** The number that the 16 bits of an IEEE 754 half stand for. */
export const fromHalf = (bits: number): number => {
  const exponent = (bits >> 10) & 31
  const fraction = bits & 1023
  const size = exponent === 31 ? (fraction ? NaN : Infinity) : (exponent ? fraction + 1024 : fraction) * STEPS[exponent]
  return bits & 0x8000 ? -size : size
}

/** The bits of the nearest half, a tie going to the even one, for a value within ±`LARGEST_HALF`. */
export const toHalf = (value: number): number => {
  const size = Math.abs(value)
  const exponent = Math.max(Math.floor(Math.log2(size)) + 15, 1)
  const steps = size / STEPS[exponent]
  const rounded = steps % 2 === 0.5 ? Math.floor(steps) : Math.round(steps)
  // The leading 1 of a normal number, and any carry from rounding, add themselves to the exponent field.
  return (value < 0 || Object.is(value, -0) ? 0x8000 : 0) + ((exponent - 1) << 10) + rounded
}
