"""How a response was spoken, beside how the run's other responses were."""

import json
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from speechplag.features.delivery import FEATURES
from speechplag.run import Store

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
class Measure:
    words: str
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
    # The order of hashes is as good as random, and has an index.
    sample = store.value(
        """SELECT json_group_array(json(features)) FROM (
               SELECT features FROM responses JOIN results USING (number)
               WHERE audio_hash != '' AND +status IN ('flagged', 'shared', 'clear')
               ORDER BY audio_hash LIMIT ?)""",
        _SAMPLE,
    )
    values = defaultdict(list)
    for features in json.loads(sample):
        for name, value in _measured(features).items():
            values[name].append(value)
    return {name: _spread(sorted(seen)) for name, seen in values.items() if len(seen) >= _FEWEST}


def measures(features: Mapping[str, float], cohort: Mapping[str, Spread]) -> list[Measure]:
    return [
        Measure(FEATURES[name], value, cohort.get(name), name in _MAIN)
        for name, value in _measured(features).items()
    ]


def _measured(features: Mapping[str, float]) -> dict[str, float]:
    return {name: features[name] for name in FEATURES if math.isfinite(features.get(name, math.nan))}


def _spread(ordered: list[float]) -> Spread:
    return Spread(*(ordered[round(share * (len(ordered) - 1))] for share in (0.01, 0.1, 0.5, 0.9, 0.99)))
