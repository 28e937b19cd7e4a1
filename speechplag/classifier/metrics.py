"""How good a set of decisions or a ranking is. Labels are true for the cases that should be caught.

A ratio with nothing to divide by is 0. scikit-learn has these figures too, but checks and sorts its input at
every call, which a bootstrap's thousands of calls cannot afford.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

_BOOTSTRAP_DRAWS = 1000
_Z = NormalDist().inv_cdf(0.975)


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


@dataclass(frozen=True, slots=True)
class Confusion:
    """True positives, false negatives, false positives and true negatives, by their names in metrics.json."""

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
        return _ratio(self.caught, self.caught + self.false_flags)

    @property
    def recall(self) -> float:
        return _ratio(self.caught, self.caught + self.missed)

    @property
    def f1(self) -> float:
        return _ratio(2 * self.caught, 2 * self.caught + self.missed + self.false_flags)

    @property
    def false_flag_rate(self) -> float:
        return _ratio(self.false_flags, self.false_flags + self.cleared)

    @property
    def kappa(self) -> float:
        """Cohen's: (agreement - chance agreement) / (1 - chance agreement)"""
        flagged, passed = self.caught + self.false_flags, self.missed + self.cleared
        positive, negative = self.caught + self.missed, self.false_flags + self.cleared
        beyond_chance = self.caught * self.cleared - self.missed * self.false_flags
        return _ratio(2 * beyond_chance, flagged * negative + positive * passed)


def average_precision(labels: np.ndarray, ranks: np.ndarray, weights: np.ndarray) -> float:
    """The sum over thresholds of precision times the gain in recall. Rank 0 is that of the highest score."""
    gains = np.bincount(ranks, weights * labels)
    precision = gains.cumsum() / np.maximum(np.bincount(ranks, weights).cumsum(), 1)
    return _ratio(np.sum(precision * gains), gains.sum())


def wilson_interval(count: float, total: float) -> tuple[float, float]:
    """The 95% interval of a proportion. Unlike a bootstrap's, it is not empty when the count is 0.

    scipy's takes whole counts only, and average precision is a share of the cases that is not whole.
    """
    if not total:
        return 0.0, 1.0
    middle = (count + _Z**2 / 2) / (total + _Z**2)
    reach = _Z / (total + _Z**2) * sqrt(max(0, count * (total - count)) / total + _Z**2 / 4)
    return (middle - reach if count else 0.0), (middle + reach if count < total else 1.0)


def count_intervals(counts: Confusion) -> dict[str, tuple[float, float]]:
    """Wilson's intervals for the figures of a `Confusion`, which hold with few mistakes or none.

    F1 and kappa rise with the share that is caught among the responses that are cases or flagged.
    """
    wrong = counts.missed + counts.false_flags
    involved, missed_share = counts.caught + wrong, counts.missed / wrong if wrong else 0.5
    low, high = (
        Confusion(
            share * involved,
            (1 - share) * involved * missed_share,
            (1 - share) * involved * (1 - missed_share),
            counts.cleared,
        )
        for share in wilson_interval(counts.caught, involved)
    )
    return {
        "precision": wilson_interval(counts.caught, counts.caught + counts.false_flags),
        "recall": wilson_interval(counts.caught, counts.caught + counts.missed),
        "false_flag_rate": wilson_interval(counts.false_flags, counts.false_flags + counts.cleared),
        "f1": (low.f1, high.f1),
        "kappa": (low.kappa, high.kappa),
    }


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

        low, high = wilson_interval(round(false_flag_rate * negatives), negatives)
        expected, interval = counts(false_flag_rate), (counts(high).precision, counts(low).precision)
        flagged_share = expected.caught + expected.false_flags
        return cls(prevalence, expected.precision, interval, expected.f1, flagged_share)

    def __str__(self) -> str:
        low, high = self.precision_interval
        assumed = f"At a prevalence of {100 * self.prevalence:.3g}%"
        return f"{assumed}, expect {low:.0%} to {high:.0%} of flags to be right."


def bootstrap_intervals(
    measure: Callable[[np.ndarray], Mapping[str, float]], groups: Sequence[str]
) -> dict[str, tuple[float, float]]:
    """95% percentile intervals of what `measure` computes from a weight for each case.

    Whole groups (speakers, say) are drawn, since the cases of one group are not independent.
    """
    names, group_of = np.unique(groups, return_inverse=True)
    random = np.random.default_rng(0)
    samples = [
        measure(np.bincount(random.integers(len(names), size=len(names)), minlength=len(names))[group_of])
        for _ in range(_BOOTSTRAP_DRAWS)
    ]
    ends = {name: np.quantile([sample[name] for sample in samples], [0.025, 0.975]) for name in samples[0]}
    return {name: (float(low), float(high)) for name, (low, high) in ends.items()}
