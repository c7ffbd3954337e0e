/** The derivative of f at 0 by central differences of the sixth order. */
export const derivative = (f, step) => {
  const change = (multiple) => f(multiple * step) - f(-multiple * step)
  return (45 * change(1) - 9 * change(2) + change(3)) / (60 * step)
}

/** The gradient of f at a list of numbers or of such lists, in the same layout. */
export const numericalGradient = (f, x, step = 1e-3) =>
  Array.isArray(x)
    ? x.map((item, at) => numericalGradient((changed) => f(x.with(at, changed)), item, step))
    : derivative((offset) => f(x + offset), step)
