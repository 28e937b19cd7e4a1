"""The paper's authorship model: the 19 metrics into the network."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import PositiveFloat

from speechplag.code.base64_array import Base64Array
from speechplag.code.files import CodeFile
from speechplag.code.network import forward, train_network, weight_count
from speechplag.code.style_metrics import METRICS, style_metrics
from speechplag.io.modelfile import Part

#: The score at which an author's output turns positive.
CONVINCING = 0.5


class NetworkStyle(Part):
    kind: Literal["network"] = "network"
    #: Of the logarithm of each metric, over the training files.
    means: tuple[float, ...]
    spreads: tuple[PositiveFloat, ...]
    authors: int
    weights: Base64Array

    def is_for(self, authors: int) -> bool:
        shapes = (len(self.means), len(self.spreads), self.authors, self.weights.shape)
        return shapes == (len(METRICS), len(METRICS), authors, (weight_count(len(METRICS), authors),))

    def score(self, files: Sequence[CodeFile]) -> np.ndarray:
        return self.score_metrics(metric_table(files))

    def score_metrics(self, metrics: np.ndarray) -> np.ndarray:
        rows = (np.log1p(metrics) - self.means) / self.spreads
        return (forward(self.weights.decoded(), rows)[1] + 1) / 2

    @classmethod
    def fit(cls, metrics: np.ndarray, authors: np.ndarray, *, swarm: bool) -> Self:
        # File length and methods per class have long tails, which would flatten everyone else's values.
        logs = np.log1p(metrics)
        means, spreads = logs.mean(axis=0), np.where(logs.std(axis=0) > 1e-9, logs.std(axis=0), 1)
        targets = 2 * np.eye(authors.max() + 1, dtype=np.float32)[authors] - 1
        rows = ((logs - means) / spreads).astype(np.float32)
        weights = Base64Array.of(train_network(rows, targets, swarm=swarm), "<f4")
        return cls(means=means.tolist(), spreads=spreads.tolist(), authors=targets.shape[1], weights=weights)


def metric_table(files: Sequence[CodeFile]) -> np.ndarray:
    return np.array([style_metrics(file.text, file.id) for file in files])
