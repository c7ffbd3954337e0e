# Writes evidence.json: the learned evidence in NumPy float64, from the formulas of docs/evidence.md, with random weights.
# It inverts the whole scatter matrix and averages over all pairs, where the library takes short cuts.
import json
import numpy as np

rng = np.random.default_rng(0)
ln = lambda gap: np.log(max(gap, 1e-6))
unit = lambda x: x / np.linalg.norm(x, axis=-1, keepdims=True)


def placing(classes):
    d = classes[0].shape[1]
    if d >= 32:
        usual = np.mean([np.log(np.linalg.norm(c, axis=1)).mean() for c in classes])
        return lambda x: unit(np.c_[unit(x), (np.log(np.linalg.norm(x, axis=1)) - usual) / 2])
    centre = np.mean([c.mean(0) for c in classes], 0)
    total = np.mean([((c - centre) ** 2).mean(0) for c in classes], 0)
    freedom = sum(len(c) - 1 for c in classes)
    within = sum(len(c) * c.var(0) for c in classes) / freedom
    units = (within + 0.02 * total) ** (freedom / (freedom + 6) / 2)
    radius = 2 * np.sqrt((total / units**2).sum())
    return lambda x: unit(np.c_[(x - centre) / units / radius, np.ones(len(x))])


def log_evidence(w, classes, opponents, queries, profile):
    place, N, d = placing(classes), len(classes), classes[0].shape[1]
    X = [place(np.unique(c, axis=0)) for c in classes]
    P = np.array([x.mean(0) for x in X])
    scatter = lambda x: (x - x.mean(0)).T @ (x - x.mean(0))
    C = sum(map(scatter, X)) + 0.7**2 * scatter(P)
    share = min(sum(map(len, X)), d + 1) / max(np.trace(C), 1e-6)
    centre = 0.7 * (N - 1) / (N + 1) * P.mean(0)

    def cosine(a, b, C=C):
        a, b, M = a - centre, b - centre, np.linalg.inv(np.eye(d + 1) + share * C)
        return a @ M @ b / np.sqrt((a @ M @ a) * (b @ M @ b))

    rests = [(x, x[k], np.delete(x, k, 0)) for x in X if len(x) > 1 for k in range(len(x))]
    left_out = [ln(1 - cosine(one, rest.mean(0), C - scatter(x) + scatter(rest))) for x, one, rest in rests]
    left_out = np.mean(left_out) if rests else None
    pairs = [[1 - x[i] @ x[j] for i in range(len(x)) for j in range(i)] for x in X]
    apart = [[np.mean(1 - x @ y.T) for y in X if y is not x] for x in X]
    logs = [np.log(p) for p in pairs if p]
    within = np.mean([p.mean() for p in logs]) if logs else None
    deviation = np.sqrt(np.mean([((p - within) ** 2).mean() for p in logs])) if logs else 0
    between = np.mean([ln(np.mean(a)) for a in apart]) if N > 1 else None
    freedom, table = sum(map(len, X)) - N, d < 32
    noise = lambda c: np.pi / 2 * np.abs(c - c.mean(1, keepdims=True)).mean(1) ** 2 / (c**2).mean(1)
    cone = 0 if table else np.clip(1 - np.mean([noise(c).mean() for c in classes]), 0, 0.7)
    layer = lambda name, x: np.array(w[name + '.weight']) @ x + w[name + '.bias']
    of = lambda f, gaps: ln(f(gaps)) if len(gaps) else None
    beside = lambda base, logs: [0 if x is None else 2 * np.clip(x - base, -3, 3) for x in logs]
    for q in place(queries):
        cosines = np.array([cosine(q, p) for p in P])
        listed, rest = np.split(np.argsort(-cosines), [4])
        f = np.zeros(N)
        for n in listed:
            gaps, K = 1 - X[n] @ q, len(X[n])
            level, adapted = ln(gaps.mean()), ln(1 - cosines[n])
            rivals = [1 - cosines[c] for c in listed if c != n]
            others = [np.mean(1 - x @ q) for x in X if x is not X[n]]
            lonely = np.delete(1 - X[n] @ X[n][gaps.argmin()], gaps.argmin())
            across = beside(level, [of(np.mean, others), of(np.mean, apart[n]), of(min, apart[n])])
            across += beside(adapted, [of(min, rivals), of(np.mean, rivals)])
            inputs = [
                np.clip(-7 - ln(gaps.min()), 0, 4), max(level, -6) + 1, max(adapted, -6) + 1,
                *beside(level, [ln(gaps.min()), of(min, np.sort(gaps)[1:]), ln(1 - q @ unit(P[n]))]),
                *beside(level, [of(np.mean, pairs[n]), of(min, lonely), within, between, *(profile or [None, None])]),
                *beside(adapted, [left_out]), *max(1 - freedom / 30, 0) * np.array(across),
                -2 * np.log(1 - cone), min(2 * deviation, 4), 0 if within is None else np.clip(within - (between or 0), -9, 0) / 2,
                1 / K, 1 / N, (1 + freedom) ** -0.5, table * 2 / np.sqrt(d + 1), np.log(N) / 2, np.log(K) / 2, 0,
                K > 1, N > 1, freedom > 0, table, profile is not None,
            ]
            h = np.maximum(layer('second', np.maximum(layer('first', np.array(inputs, float)), 0)), 0)
            slope = 3 + 8 * np.logaddexp(0, layer('slope', h)[0])
            near = np.sort(1 - place(opponents) @ q)[:3] if len(opponents) else []
            threats = [layer('offsets', h)[m] + slope * (level - ln(np.mean(near[: m + 1]))) for m in range(len(near))]
            f[n] = np.clip(layer('odds', h)[0] - np.logaddexp.reduce([0, *threats]), -60, 60)
        if len(rest):
            f[rest] = f[listed].min() + 20 * cosines[rest] - np.logaddexp.reduce(20 * cosines[rest])
        yield (np.log(N) + f).tolist()


draw = lambda *shape: rng.normal(size=shape)
weights = {}
for name, shape in dict(first=(6, 33), second=(6, 6), odds=(1, 6), slope=(1, 6), offsets=(3, 6)).items():
    weights[name + '.weight'] = (draw(*shape) / shape[1] ** 0.5).round(2).tolist()
    weights[name + '.bias'] = (1 + 0.3 * draw(shape[0])).round(2).tolist()

cases = []
for name, counts, d, opposed, profile in [
    ('one example', [1], 32, 0, None),
    ('six unequal classes with a copy, counter-examples and a profile', [3, 1, 2, 4, 1, 2], 32, 4, [-1.0, -0.25]),
    ('a table with one counter-example', [4, 3, 5], 3, 1, None),
]:
    centres, units = draw(len(counts) + 1, d), np.exp(draw(d)) if d < 32 else 1
    near = lambda n, count: ((centres[n] + 0.6 * draw(count, d) + 0.5) * units * 16).round() / 16
    classes = [near(n, count) for n, count in enumerate(counts)]
    if profile:
        classes[0] = classes[0][[0, 1, 2, 0]]
    opponents, queries = near(-1, opposed), np.concatenate([near(0, 2), near(len(counts) - 1, 1), near(-1, 2), classes[-1][:1]])
    expected = list(log_evidence(weights, classes, opponents, queries, profile))
    cases.append(dict(name=name, classes=[c.tolist() for c in classes], opponents=opponents.tolist(),
                      queries=queries.tolist(), profile=profile, logEvidence=expected))
with open(__file__.replace('.py', '.json'), 'w') as file:
    json.dump(dict(weights=weights, cases=cases), file, separators=(',', ':'))
