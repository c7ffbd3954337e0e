"""A port of both presets to PyTorch, which fills in `expected` in case files for `met verify`.

    python examples/port.py OUT_FOLDER cases/*.json [--float64] [--slip NAME]

`--slip` plants one mistake, to show how `met verify` reports it.
"""

import argparse
import json
import math
from pathlib import Path

import torch

SLIPS = """sample-variance epsilon softmax-axis kl-constant kl-reversed kl-alpha kl-evidence nan
detach-support detach-queries detach-prototypes detach-attention detach-transformed
detach-strength detach-digamma""".split()


def trace(case, dtype, slip=None):
    def leaf(numbers):
        return torch.tensor(numbers, dtype=dtype, requires_grad=True)

    def cut(name, x):
        return x.detach() if slip == f"detach-{name}" else x

    paper = case["preset"] == "paper"
    w = {name: leaf(numbers) for name, numbers in case["weights"].items()}
    support, X = leaf(case["support"]), leaf(case["queries"])
    labels, y = torch.tensor(case["supportLabels"]), torch.tensor(case["queryLabels"])
    N, d = int(labels.max()) + 1, support.shape[1]

    def attention(P):  # Eq. 6
        logits = (P @ w["query"].T) @ (P @ w["key"].T).mT / math.sqrt(d)
        return logits.softmax(-2 if slip == "softmax-axis" else -1)

    def layer_norm(x):
        variance = x.var(-1, keepdim=True, correction=int(slip == "sample-variance"))
        return (x - x.mean(-1, keepdim=True)) / (variance + (1e-6 if slip == "epsilon" else 1e-5)).sqrt()

    def mix(P, A):  # Eq. 6
        update = A @ (P @ w["value"].T)
        if paper:
            return layer_norm(P + update / N)
        return layer_norm(P + update @ w["outWeight"].T + w["outBias"]) * w["normGain"] + w["normBias"]

    def set_distance(U, V):  # Eq. 9
        return (U - V).norm(dim=-1).mean(-1) if paper else (U - V).square().sum((-1, -2)) / 64

    def divergence(a):  # Eq. 11
        S, one = a.sum(-1, keepdim=True), torch.ones((), dtype=dtype)
        beta = a.lgamma().sum(-1) - S.lgamma()[:, 0] + (0 if slip == "kl-constant" else math.lgamma(N))
        if slip == "kl-reversed":
            return beta - ((a - 1) * (one.digamma() - (N * one).digamma())).sum(-1)
        return ((a if slip == "kl-alpha" else a - 1) * cut("digamma", a.digamma() - S.digamma())).sum(-1) - beta

    P = torch.stack([cut("support", support)[labels == n].mean(0) for n in range(N)]).requires_grad_()  # Eq. 4
    A = attention(cut("prototypes", P))
    T = mix(cut("prototypes", P), cut("attention", A))
    distances = (cut("queries", X)[:, None] - cut("transformed", T)).norm(dim=-1)
    training = 1 / distances if paper else 1 / distances.square()  # Eq. 7
    e = training if paper else 64 * training  # Eq. 12
    strength = (e + 1).sum(-1)  # Eq. 2

    c = distances.argmin(-1)
    is_c = torch.nn.functional.one_hot(c, N).bool()
    Pa = torch.where(is_c[..., None], X[:, None], P)  # Eq. 8
    spread = e.var(-1, correction=0) if paper else (e + 1).std(-1)
    evr = ((e if paper else e + 1).amax(-1) / (0 if slip == "nan" else spread)).mean()  # Eq. 13
    r = case["epsilon"] / evr

    def cross(A):  # Eq. 14
        if paper:
            return A * torch.where(is_c[:, :, None] ^ is_c[:, None, :], r, 1)
        scaled = A * torch.where(is_c[:, :, None], r, 1) * torch.where(is_c[:, None, :], r, 1)
        return scaled / scaled.sum(-1, keepdim=True)

    known, unknown = training[y >= 0] + 1, training[y < 0] + (slip != "kl-evidence")
    S, truth = cut("strength", known.sum(-1, keepdim=True)), torch.nn.functional.one_hot(y[y >= 0], N)
    if paper:  # Eq. 3 and 11
        closed, opened = (truth * (S.log() - known.log())).sum(), divergence(unknown).sum()
    else:
        m = known / S
        closed = ((truth - m).square() + m * (1 - m) / (S + 1)).sum(-1).mean()
        opened = (unknown * unknown.log()).sum(-1).mean()
    loss = closed + case["lambda"] * opened  # Eq. 10

    def gradient(of, x):
        return torch.autograd.grad(of, x, retain_graph=True, materialize_grads=True)[0]

    steps = {"evidence": training, "transformed": T, "attention": A, "prototypes": P}
    return {
        "prototypes": P,
        "attention": A,
        "transformed": T,
        "distances": distances,
        "evidence": e,
        "belief": e / strength[:, None],
        "vacuity": N / strength,
        "nearest": c,
        "snatcherScore": set_distance(mix(Pa, attention(Pa)), T),
        "evr": evr,
        "metScoreAlgorithm": set_distance(T, mix(Pa, cross(attention(Pa)))),
        "metScoreTheorem": set_distance(mix(Pa, attention(Pa)), mix(P, cross(A))),
        "closedLoss": closed,
        "openLoss": opened,
        "loss": loss,
        "backward": {
            "closedLoss": gradient(closed, training),
            "openLoss": gradient(opened, training),
            **{name: gradient(loss, x) for name, x in steps.items()},
        },
        "gradients": {name: gradient(loss, x) for name, x in {**w, "support": support, "queries": X}.items()},
    }


def port(path, out, dtype, slip=None):
    case = json.loads(path.read_text())
    out.mkdir(parents=True, exist_ok=True)
    (out / path.name).write_text(json.dumps({**case, "expected": trace(case, dtype, slip)}, default=torch.Tensor.tolist))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("cases", type=Path, nargs="+")
    parser.add_argument("--float64", action="store_true")
    parser.add_argument("--slip", choices=SLIPS)
    options = parser.parse_args()
    for path in options.cases:
        port(path, options.out, torch.float64 if options.float64 else torch.float32, options.slip)
