// The paper one query at a time, in plain loops. It imports nothing from lib, and takes none of its short cuts.

const FLOOR = 1e-24

export const sum = (values) => values.reduce((total, value) => total + value, 0)
export const mean = (values) => sum(values) / values.length
export const dot = (a, b) => sum(a.map((x, i) => x * b[i]))
export const squaredDistance = (a, b) => sum(a.map((x, i) => (x - b[i]) ** 2))
export const distance = (a, b) => Math.sqrt(Math.max(squaredDistance(a, b), FLOOR))
export const variance = (values, divisor = values.length) => sum(values.map((x) => (x - mean(values)) ** 2)) / divisor

/** W x, for W as [out, in]. */
export const apply = (W, x) => W.map((row) => dot(row, x))

/** A · f */
export const weighted = (A, f) => A.map((a) => f[0].map((_, i) => sum(f.map((row, m) => a[m] * row[i]))))

/** Stirling's series, after stepping up to where it is exact in float64. */
export const logGamma = (x) =>
  x < 20
    ? logGamma(x + 1) - Math.log(x)
    : (x - 0.5) * Math.log(x) -
      x +
      Math.log(2 * Math.PI) / 2 +
      1 / (12 * x) -
      1 / (360 * x ** 3) +
      1 / (1260 * x ** 5) -
      1 / (1680 * x ** 7)

export const digamma = (x) =>
  x < 20
    ? digamma(x + 1) - 1 / x
    : Math.log(x) -
      1 / (2 * x) -
      1 / (12 * x ** 2) +
      1 / (120 * x ** 4) -
      1 / (252 * x ** 6) +
      1 / (240 * x ** 8) -
      1 / (132 * x ** 10)

const layerNorm = (x) => {
  const [centre, spread] = [mean(x), Math.sqrt(variance(x) + 1e-5)]
  return x.map((value) => (value - centre) / spread)
}

export const attentionOf = ({ query, key }, P) =>
  P.map((p) => {
    const logits = P.map((other) => dot(apply(query, p), apply(key, other)) / Math.sqrt(p.length))
    const weights = logits.map((logit) => Math.exp(logit - Math.max(...logits)))
    return weights.map((weight) => weight / sum(weights))
  })

export const paper = {
  mix: (w, P, A, normalise = layerNorm) =>
    weighted(
      A,
      P.map((p) => apply(w.value, p)),
    ).map((update, n) => normalise(P[n].map((x, i) => x + update[i] / P.length))),
  evidence: (q, p) => 1 / distance(q, p),
  trainingEvidence: (q, p) => 1 / distance(q, p),
  setDistance: (U, V) => mean(U.map((u, n) => distance(u, V[n]))),
  ratio: (e) => Math.max(...e) / Math.max(variance(e), FLOOR),
  cross: (A, c, r) => A.map((row, m) => row.map((a, n) => ((m === c) !== (n === c) ? a * r : a))),
  closed: (alpha, y) => Math.log(sum(alpha)) - Math.log(alpha[y]),
  open: (alpha) =>
    logGamma(sum(alpha)) -
    sum(alpha.map(logGamma)) -
    logGamma(alpha.length) +
    sum(alpha.map((a) => (a - 1) * (digamma(a) - digamma(sum(alpha))))),
  reduce: sum,
}

export const authors = {
  mix: (w, P, A, normalise = layerNorm) =>
    weighted(
      A,
      P.map((p) => apply(w.value, p)),
    ).map((attended, n) => {
      const update = apply(w.outWeight, attended)
      return normalise(P[n].map((x, i) => x + update[i] + w.outBias[i])).map(
        (x, i) => x * w.normGain[i] + w.normBias[i],
      )
    }),
  evidence: (q, p) => 64 / distance(q, p) ** 2,
  trainingEvidence: (q, p) => 1 / distance(q, p) ** 2,
  setDistance: (U, V) => sum(U.map((u, n) => squaredDistance(u, V[n]))) / 64,
  ratio: (e) => (Math.max(...e) + 1) / Math.sqrt(Math.max(variance(e, Math.max(e.length - 1, 1)), FLOOR)),
  cross: (A, c, r) =>
    A.map((row, m) => row.map((a, n) => a * (m === c ? r : 1) * (n === c ? r : 1))).map((row) =>
      row.map((a) => a / sum(row)),
    ),
  closed: (alpha, y) => {
    const S = sum(alpha)
    return sum(alpha.map((a, k) => (Number(k === y) - a / S) ** 2 + ((a / S) * (1 - a / S)) / (S + 1)))
  },
  open: (alpha) => sum(alpha.map((a) => a * Math.log(a))),
  reduce: (losses) => (losses.length > 0 ? mean(losses) : 0),
}

const rulesOf = ({ preset }, changes) => ({
  attention: attentionOf,
  nearest: (distances) => distances.indexOf(Math.min(...distances)),
  ...{ paper, authors }[preset],
  ...changes,
})

const prototypesOf = ({ support, supportLabels }) =>
  Array.from({ length: Math.max(...supportLabels) + 1 }, (_, n) => {
    const rows = support.filter((_, at) => supportLabels[at] === n)
    return rows[0].map((_, i) => mean(rows.map((row) => row[i])))
  })

/** Eq. (3), (11) and (10) for a case. `changes` replaces some of the preset's rules, as a faulty port would. */
export const literalLosses = (episode, changes = {}) => {
  const { weights, queries, queryLabels, lambda } = episode
  const rules = rulesOf(episode, changes)
  const P = prototypesOf(episode)
  const transformed = rules.mix(weights, P, rules.attention(weights, P))
  const [closed, open] = [[], []]
  for (const [j, query] of queries.entries()) {
    const alpha = transformed.map((p) => rules.trainingEvidence(query, p) + 1)
    if (queryLabels[j] < 0) open.push(rules.open(alpha))
    else closed.push(rules.closed(alpha, queryLabels[j]))
  }
  const [closedLoss, openLoss] = [rules.reduce(closed), rules.reduce(open)]
  return { closedLoss, openLoss, loss: closedLoss + lambda * openLoss }
}

/** Every field of a trace but the gradients. */
export const literalTrace = (episode, changes = {}) => {
  const { weights, queries, epsilon } = episode
  const rules = rulesOf(episode, changes)
  const P = prototypesOf(episode)
  const A = rules.attention(weights, P)
  const transformed = rules.mix(weights, P, A)
  const distances = queries.map((query) => transformed.map((p) => distance(query, p)))
  const evidence = queries.map((query) => transformed.map((p) => rules.evidence(query, p)))
  const strengths = evidence.map((e) => sum(e.map((value) => value + 1)))
  const nearest = distances.map(rules.nearest)
  const evr = mean(evidence.map(rules.ratio))
  const r = epsilon / evr
  const [snatcherScore, metScoreAlgorithm, metScoreTheorem] = [[], [], []]
  for (const [j, query] of queries.entries()) {
    const c = nearest[j]
    const Pa = P.map((p, n) => (n === c ? query : p))
    const Aa = rules.attention(weights, Pa)
    const altered = rules.mix(weights, Pa, Aa)
    snatcherScore.push(rules.setDistance(altered, transformed))
    metScoreAlgorithm.push(rules.setDistance(transformed, rules.mix(weights, Pa, rules.cross(Aa, c, r))))
    metScoreTheorem.push(rules.setDistance(altered, rules.mix(weights, P, rules.cross(A, c, r))))
  }
  return {
    prototypes: P,
    attention: A,
    transformed,
    distances,
    evidence,
    belief: evidence.map((e, j) => e.map((value) => value / strengths[j])),
    vacuity: strengths.map((S) => P.length / S),
    nearest,
    snatcherScore,
    evr,
    metScoreAlgorithm,
    metScoreTheorem,
    ...literalLosses(episode, changes),
  }
}
