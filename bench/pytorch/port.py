"""The trainer's episodes again in PyTorch, sharing no code with it: python port.py FOLDER

`compare.ts` fills the folder with the starting weights, the pictures, the episodes and the settings. This writes the
losses, the validation figures and the last weights beside them. Layers, gradients and optimisers are PyTorch's own.
"""
import json
import sys
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from sklearn.metrics import roc_auc_score
from torch import nn
from torch.distributions import Dirichlet, kl_divergence


class Block(nn.Module):
    def __init__(self, inputs, width):
        super().__init__()
        for n in (1, 2, 3):
            self.add_module(f"conv{n}", nn.Conv2d(inputs if n == 1 else width, width, 3, padding=1, bias=False))
            self.add_module(f"bn{n}", nn.BatchNorm2d(width))
        self.downsample = nn.Sequential(nn.Conv2d(inputs, width, 1, bias=False), nn.BatchNorm2d(width))

    def forward(self, x):
        y = F.leaky_relu(self.bn1(self.conv1(x)), 0.1)
        y = F.leaky_relu(self.bn2(self.conv2(y)), 0.1)
        return F.max_pool2d(F.leaky_relu(self.bn3(self.conv3(y)) + self.downsample(x), 0.1), 2)


class ResNet12(nn.Module):
    def __init__(self, widths):
        super().__init__()
        for n, (inputs, width) in enumerate(zip([3, *widths], widths), 1):
            self.add_module(f"layer{n}", nn.Sequential(Block(inputs, width)))

    def forward(self, x):
        for layer in self.children():
            x = layer(x)
        return x.mean((2, 3))


class SetTransform(nn.Module):
    """Eq. 6 as printed, or else FEAT's block."""

    def __init__(self, d, as_printed, dropout):
        super().__init__()
        self.w_qs, self.w_ks, self.w_vs = (nn.Linear(d, d, bias=False) for _ in range(3))
        self.as_printed, self.dropout = as_printed, dropout
        if not as_printed:
            self.fc, self.layer_norm = nn.Linear(d, d), nn.LayerNorm(d)

    def forward(self, P):
        N, d = P.shape[-2:]
        A = (self.w_qs(P) @ self.w_ks(P).mT / d**0.5).softmax(-1)
        if self.as_printed:
            return F.layer_norm(P + A @ self.w_vs(P) / N, (d,))
        noisy = self.training and self.dropout
        return self.layer_norm(P + F.dropout(self.fc(F.dropout(A, 0.1, noisy) @ self.w_vs(P)), 0.5, noisy))


def squared_distances(a, b):
    return (a[:, None] - b).square().sum(-1)


def parts_of(episode, features):
    """The support [N, K, d], the queries, and their labels. Items come class by class, and unknown is -1."""
    count, labels = len(episode["support"]), torch.tensor(episode["queryLabels"])
    return features[:count].unflatten(0, (episode["ways"], -1)), features[count:], labels


def contrastive_loss(T, support, known, temperature):
    members = torch.cat([support, known.unflatten(0, (len(support), -1))], 1)
    labels = torch.arange(len(members)).repeat_interleave(members.shape[1])
    return F.cross_entropy(-squared_distances(members.flatten(0, 1), T(members).mean(1)) / temperature, labels)


def loss_of(arm, settings, T, support, queries, labels):
    known, y = labels >= 0, labels[labels >= 0]
    squares = squared_distances(queries, T(support.mean(1)))
    if arm == "feat":
        tau = settings["relativeTemperature"] * settings["featureVariance"]
        return F.cross_entropy(-squares / tau, y) + settings["beta"] * contrastive_loss(T, support, queries, tau)
    if arm == "paper":
        alpha = 1 + 1 / squares.sqrt()
        closed = (alpha[known].sum(1).log() - alpha[known].gather(1, y[:, None])[:, 0].log()).sum()
        opponents = alpha[~known].double()
        return closed + settings["lambda"] * kl_divergence(Dirichlet(opponents), Dirichlet(torch.ones_like(opponents))).sum()
    alpha = 1 + 1 / squares
    S = alpha[known].sum(1, keepdim=True)
    m = alpha[known] / S
    closed = ((F.one_hot(y) - m).square() + m * (1 - m) / (S + 1)).sum(1).mean()
    opened = (alpha[~known] * alpha[~known].log()).sum(1).mean()
    auxiliary = contrastive_loss(T, support, queries[known], 64)
    return closed + settings["lambda"] * opened + settings["auxiliaryWeight"] * auxiliary


def by_distance(P, queries):
    return squared_distances(queries, P).min(1)


def by_head(arm, T, P, queries):
    """FEAT's distance, or else Eq. 9."""
    transformed = T(P)
    distance, nearest = by_distance(transformed, queries)
    if arm == "feat":
        return distance, nearest
    altered = P.repeat(len(queries), 1, 1)
    altered[torch.arange(len(queries)), nearest] = queries
    moved = (T(altered) - transformed).square().sum(-1)
    return (moved.sqrt().mean(1) if arm == "paper" else moved.sum(1)), nearest


def figures_of(predict, features, episodes):
    rows = []
    for episode in episodes:
        support, queries, labels = parts_of(episode, features[episode["support"] + episode["queries"]])
        score, nearest = predict(support.mean(1), queries)
        rows.append([(nearest == labels)[labels >= 0].double().mean().item(), roc_auc_score(labels < 0, score)])
    return dict(zip(["accuracy", "auroc"], 100 * np.mean(rows, 0)))


def run(folder):
    job = json.loads((folder / "job.json").read_text())
    arm, settings, size = job["arm"], job["settings"], job["preprocessing"]["size"]
    mean, std = (torch.tensor(job["preprocessing"][name]) for name in ("mean", "std"))
    pixels = {name: np.fromfile(folder / f"{name}.bytes", np.uint8).reshape(-1, size, size, 3) for name in ("training", "validation")}
    pictures = lambda name, rows: ((torch.from_numpy(pixels[name][rows]) / 255 - mean) / std).permute(0, 3, 1, 2)

    start = load_file(folder / "start.safetensors")
    widths = [len(start[f"encoder.layer{n}.0.bn1.bias"]) for n in (1, 2, 3, 4)]
    encoder, T = ResNet12(widths), SetTransform(widths[-1], arm == "paper", job["dropout"])
    net = nn.ModuleDict({"encoder": encoder, "slf_attn": T})
    net.load_state_dict({name: value for name, value in start.items() if name != "feature_mean"})
    encoder.to(memory_format=torch.channels_last)
    groups = [
        {"params": encoder.parameters(), "lr": settings["rate"]},
        {"params": T.parameters(), "lr": settings.get("headRate", settings["rate"])},
    ]
    decay, momentum = settings["weightDecay"], settings["momentum"]
    optimiser = (
        torch.optim.Adam(groups, weight_decay=decay)
        if settings["optimiser"] == "adam"
        else torch.optim.SGD(groups, momentum=momentum, nesterov=momentum > 0, weight_decay=decay)
    )
    schedule = torch.optim.lr_scheduler.StepLR(optimiser, settings["decayEvery"], settings["decayFactor"])

    @torch.no_grad()
    def validate():
        net.eval()
        rows = torch.arange(len(pixels["validation"])).split(100)
        features = torch.cat([encoder(pictures("validation", batch.tolist())) for batch in rows])
        normalised = F.layer_norm(features - features.mean(0), features.shape[1:])
        return {
            **figures_of(lambda P, queries: by_head(arm, T, P, queries), features, job["validation"]),
            "backboneAlone": figures_of(by_distance, normalised, job["validation"]),
            "featureLength": features.norm(dim=1).mean().item(),
        }

    losses, epochs = [], [validate()]
    for step, episode in enumerate(job["training"], 1):
        net.train()
        features = encoder(pictures("training", episode["support"] + episode["queries"]))
        loss = loss_of(arm, settings, T, *parts_of(episode, features))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
        if step % settings["episodes"] == 0:
            schedule.step()
            epochs.append(validate())
    weights = {name: value.contiguous() for name, value in net.state_dict().items() if value.is_floating_point()}
    save_file(weights, folder / "port.safetensors")
    (folder / "port.json").write_text(json.dumps({"losses": losses, "epochs": epochs}))


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.manual_seed(0)
    run(Path(sys.argv[1]))
