// Provisional: a linear rule, until the trainer has run. Numbers are hundredths.
export const NETWORK = {
  'first.weight': [
    [-150, -150, 0, 0, 0, 0, 100, 0, 0, 0, 100, 0, 0, 0, 100, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0],
    [150, 150, 0, 0, 0, 0, -100, 0, 0, 0, -100, 0, 0, 0, -100, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0],
  ],
  'first.bias': [100, -100],
  'second.weight': [
    [100, 0],
    [0, 100],
  ],
  'second.bias': [0, 0],
  'odds.weight': [[100, -100]],
  'odds.bias': [0],
  'slope.weight': [[0, 0]],
  'slope.bias': [100],
  'offsets.weight': [
    [0, 0],
    [0, 0],
    [0, 0],
  ],
  'offsets.bias': [0, 0, 0],
}
export const PROFILES = { 'dinov2-small': [-90, -10], 'siglip2-base': [-180, -90], drawings: [-70, -10] }
export const USUAL = {
  known: [-1100, -900, -450, -250, -90, 130, 330],
  strangers: [-350, -190, 50, 220, 420, 800, 1100],
}
