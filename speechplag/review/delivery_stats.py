"""How a response was spoken, beside how the run's other responses were."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from speechplag.features.delivery import FEATURES
from speechplag.run import Store
from speechplag.run.store.figures import sampled_features

_SAMPLE = 1000
_FEWEST = 8
_MAIN = ("speech_rate", "pause_share", "run_length", "filler_rate", "pitch_range")


@dataclass(frozen=True, slots=True)
class Spread:
    least: float
    #: The middle 80% lie from `low` to `high`.
    low: float
    median: float
    high: float
    most: float


@dataclass(frozen=True, slots=True)
class DeliveryMeasure:
    label: str
    value: float
    #: None when the run has too few recordings.
    spread: Spread | None
    #: Whether it is among the few that are shown first.
    main: bool

    def place(self, value: float) -> float:
        """Where a value lies on this measure's scale, from 0 to 100."""
        assert self.spread is not None
        least, most = min(self.spread.least, self.value), max(self.spread.most, self.value)
        return round(4 + 92 * (value - least) / (most - least), 1) if most > least else 50


def spreads(store: Store) -> dict[str, Spread]:
    values = defaultdict(list)
    for features in sampled_features(store, _SAMPLE):
        for name, value in _measured(features).items():
            values[name].append(value)
    return {
        name: Spread(*np.quantile(seen, (0.01, 0.1, 0.5, 0.9, 0.99), method="nearest").tolist())
        for name, seen in values.items()
        if len(seen) >= _FEWEST
    }


def measures(features: Mapping[str, float], cohort: Mapping[str, Spread]) -> list[DeliveryMeasure]:
    return [
        DeliveryMeasure(FEATURES[name], value, cohort.get(name), name in _MAIN)
        for name, value in _measured(features).items()
    ]


def _measured(features: Mapping[str, float]) -> dict[str, float]:
    return {name: features[name] for name in FEATURES if math.isfinite(features.get(name, math.nan))}
