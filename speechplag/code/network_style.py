"""The paper's authorship model: the 19 metrics into the network."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import PositiveFloat

from speechplag.code.files import CodeFile
from speechplag.code.network import Network, train_network
from speechplag.code.packed import Packed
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
    weights: Packed

    def is_for(self, authors: int) -> bool:
        fits_metrics = len(self.means) == len(self.spreads) == len(METRICS)
        return fits_metrics and self.authors == authors and self.weights.shape == (self._network().size,)

    def score(self, files: Sequence[CodeFile]) -> np.ndarray:
        return self.score_metrics(metric_table(files))

    def score_metrics(self, metrics: np.ndarray) -> np.ndarray:
        rows = (np.log1p(metrics) - self.means) / self.spreads
        return (self._network().run(self.weights.unpacked(), rows)[1] + 1) / 2

    @classmethod
    def fit(cls, metrics: np.ndarray, authors: np.ndarray, *, swarm: bool, seed: int = 0) -> Self:
        # File length and methods per class have long tails, which would flatten everyone else's values.
        logs = np.log1p(metrics)
        means, spreads = logs.mean(axis=0), np.where(logs.std(axis=0) > 1e-9, logs.std(axis=0), 1)
        targets = 2 * np.eye(authors.max() + 1, dtype=np.float32)[authors] - 1
        weights = train_network(
            ((logs - means) / spreads).astype(np.float32), targets, swarm=swarm, seed=seed
        )
        packed = Packed.of(weights, "<f4")
        return cls(means=means.tolist(), spreads=spreads.tolist(), authors=targets.shape[1], weights=packed)

    def _network(self) -> Network:
        return Network(len(METRICS), self.authors)


def metric_table(files: Sequence[CodeFile]) -> np.ndarray:
    return np.array([style_metrics(file.text, file.id) for file in files])
