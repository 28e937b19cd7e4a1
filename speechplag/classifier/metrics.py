"""How good a set of decisions or a ranking is. Labels are true for the cases that should be caught.

A ratio with nothing to divide by is 0.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

_Z_95 = 1.959964


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


@dataclass(frozen=True, slots=True)
class Confusion:
    caught: float
    missed: float
    false_flags: float
    cleared: float

    @classmethod
    def of(cls, labels: ArrayLike, flags: ArrayLike, weights: np.ndarray | None = None) -> Self:
        cell = 2 * np.asarray(labels, bool) + np.asarray(flags, bool)
        cleared, false_flags, missed, caught = np.bincount(cell, weights, minlength=4).tolist()
        return cls(caught, missed, false_flags, cleared)

    @property
    def precision(self) -> float:
        """caught / (caught + false flags)"""
        return _ratio(self.caught, self.caught + self.false_flags)

    @property
    def recall(self) -> float:
        """caught / (caught + missed)"""
        return _ratio(self.caught, self.caught + self.missed)

    @property
    def f1(self) -> float:
        """2 caught / (2 caught + missed + false flags)"""
        return _ratio(2 * self.caught, 2 * self.caught + self.missed + self.false_flags)

    @property
    def false_flag_rate(self) -> float:
        """false flags / (false flags + cleared)"""
        return _ratio(self.false_flags, self.false_flags + self.cleared)

    @property
    def kappa(self) -> float:
        """Cohen's: (agreement - chance agreement) / (1 - chance agreement)"""
        flagged, passed = self.caught + self.false_flags, self.missed + self.cleared
        positive, negative = self.caught + self.missed, self.false_flags + self.cleared
        beyond_chance = self.caught * self.cleared - self.missed * self.false_flags
        return _ratio(2 * beyond_chance, flagged * negative + positive * passed)


class Ranking:
    """Cases ordered by score, to be cut below each distinct score, highest first."""

    def __init__(self, labels: ArrayLike, scores: ArrayLike) -> None:
        scores = np.asarray(scores, float)
        self._order = np.argsort(-scores, kind="stable")
        self._labels = np.asarray(labels, bool)[self._order]
        ordered = scores[self._order]
        self._ends = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))
        self.scores: np.ndarray = ordered[self._ends]

    def counts(self, weights: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Cases caught, and false flags, at each cut."""
        weight = 1 if weights is None else weights[self._order]
        return np.cumsum(self._labels * weight)[self._ends], np.cumsum(~self._labels * weight)[self._ends]

    def average_precision(self, weights: np.ndarray | None = None) -> float:
        """The sum over cuts of precision times the gain in recall, with no interpolation."""
        caught, false_flags = self.counts(weights)
        precision = caught / np.maximum(caught + false_flags, np.finfo(float).tiny)
        return _ratio(np.sum(precision * np.diff(caught, prepend=0)), caught[-1])

    def roc_auc(self) -> float:
        """The chance that a case to be caught outscores one that is not, a tie counting half."""
        caught, false_flags = (np.append(0, count) for count in self.counts())
        return _ratio(np.trapezoid(caught, false_flags), caught[-1] * false_flags[-1])


def average_precision(labels: ArrayLike, scores: ArrayLike) -> float:
    return Ranking(labels, scores).average_precision()


def wilson_interval(count: float, total: int) -> tuple[float, float]:
    """The 95% interval of a proportion. Unlike a bootstrap's, it is not empty when the count is 0."""
    if not total:
        return 0.0, 1.0
    middle = count + _Z_95**2 / 2
    reach = _Z_95 * sqrt(count * (total - count) / total + _Z_95**2 / 4)
    scale = total + _Z_95**2
    return (middle - reach) / scale if count else 0.0, (middle + reach) / scale if count < total else 1.0


@dataclass(frozen=True, slots=True)
class Forecast:
    """What a measured recall and false-flag rate come to where `prevalence` of all cases should be caught."""

    prevalence: float
    precision: float
    #: From the false-flag rate's 95% interval. Seeing no false flag in a small set promises little.
    precision_interval: tuple[float, float]
    f1: float
    flagged_share: float

    @classmethod
    def of(cls, prevalence: float, recall: float, false_flag_rate: float, *, negatives: int) -> Self:
        def counts(rate: float) -> Confusion:
            caught, false_flags = prevalence * recall, (1 - prevalence) * rate
            return Confusion(caught, prevalence - caught, false_flags, 1 - prevalence - false_flags)

        low, high = wilson_interval(false_flag_rate * negatives, negatives)
        expected, interval = counts(false_flag_rate), (counts(high).precision, counts(low).precision)
        return cls(
            prevalence, expected.precision, interval, expected.f1, expected.caught + expected.false_flags
        )

    def __str__(self) -> str:
        low, high = self.precision_interval
        assumed = f"At a prevalence of {100 * self.prevalence:.3g}%"
        return f"{assumed}, expect {low:.0%} to {high:.0%} of flags to be right."


def bootstrap_intervals(
    measure: Callable[[np.ndarray], Mapping[str, float]], units: Sequence[str], *, draws: int = 1000
) -> dict[str, tuple[float, float]]:
    """95% percentile intervals of what `measure` computes from a weight for each case.

    Whole units (speakers, say) are drawn, since the cases of one unit are not independent.
    """
    names, unit_of = np.unique(units, return_inverse=True)
    random = np.random.default_rng(0)
    samples = [
        measure(np.bincount(random.integers(len(names), size=len(names)), minlength=len(names))[unit_of])
        for _ in range(draws)
    ]
    ends = {name: np.quantile([sample[name] for sample in samples], [0.025, 0.975]) for name in samples[0]}
    return {name: (float(low), float(high)) for name, (low, high) in ends.items()}
