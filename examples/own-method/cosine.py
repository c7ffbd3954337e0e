"""Scores the episodes of `met episodes` by each query's cosine with its nearest prototype.

    python cosine.py features.npz episodes.json scores.json
"""
import json
import sys

import numpy as np

features_path, episodes_path, scores_path = sys.argv[1:]
features = np.load(features_path)["features"].astype(np.float64)


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def answer(episode):
    support, labels = features[episode["support"]], np.array(episode["supportLabels"])
    prototypes = np.stack([support[labels == n].mean(axis=0) for n in range(len(episode["classes"]))])
    cosines = unit(features[episode["queries"]]) @ unit(prototypes).T
    # A higher score must mean unknown, so the cosine is negated.
    return {"id": episode["id"], "nearest": cosines.argmax(axis=1).tolist(), "scores": (-cosines.max(axis=1)).tolist()}


with open(episodes_path, encoding="utf-8") as file:
    episodes = json.load(file)["episodes"]
with open(scores_path, "w", encoding="utf-8") as file:
    json.dump({"episodes": [answer(episode) for episode in episodes]}, file)
