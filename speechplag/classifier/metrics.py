"""How good a set of decisions or a ranking is. Labels are true for the cases that should be caught.

A ratio with nothing to divide by is 0. scikit-learn has these figures too, but checks and sorts its input at
every call, which a bootstrap's thousands of calls cannot afford.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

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
    def of(cls, labels: ArrayLike, flags: ArrayLike) -> Self:
        cell = 2 * np.asarray(labels, bool) + np.asarray(flags, bool)
        cleared, false_flags, missed, caught = np.bincount(cell, minlength=4).tolist()
        return cls(caught, missed, false_flags, cleared)

    def weighted(self, cases: float, others: float) -> Confusion:
        return Confusion(
            cases * self.caught, cases * self.missed, others * self.false_flags, others * self.cleared
        )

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


def ranking_cells(labels: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, int]:
    """Each row's cell for `average_precision`, and how many there are: two for each score that a case has."""
    cuts = np.unique(-scores[labels])
    return 2 * np.searchsorted(cuts, -scores) + labels, 2 * len(cuts) + 2


def average_precision(counts: np.ndarray) -> np.ndarray:
    """The sum over thresholds of precision times the gain in recall. The last axis counts `ranking_cells`."""
    others, gains = counts[..., 0::2], counts[..., 1::2]
    precision = gains.cumsum(-1) / np.maximum((others + gains).cumsum(-1), 1)
    return (precision * gains).sum(-1) / np.maximum(gains.sum(-1), 1)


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


class Bootstrap:
    """Draws cases again and again by whole groups (speakers, say), since a group's are not independent."""

    def __init__(self, groups: Sequence[str]) -> None:
        names, self._group_of = np.unique(groups, return_inverse=True)
        random, size = np.random.default_rng(0), len(names)
        #: How often each group is in each draw.
        self._times = np.zeros((size, _BOOTSTRAP_DRAWS), np.uint8)
        for draw in self._times.T:
            draw[:] = np.bincount(random.integers(size, size=size), minlength=size)

    def counts(self, cells: np.ndarray, size: int) -> np.ndarray:
        """A row for each draw: how many of its cases are in each of `size` cells, given each case's cell."""
        ones = np.ones(len(cells), np.int32)
        by_group = csr_array((ones, (cells, self._group_of)), shape=(size, len(self._times)))
        return (by_group @ self._times).T.astype(float)

    def confusions(self, labels: np.ndarray, flags: np.ndarray) -> list[Confusion]:
        return [Confusion(*row[::-1]) for row in self.counts(2 * labels + flags, 4).tolist()]


def percentile_interval(draws: ArrayLike) -> tuple[float, float]:
    low, high = np.quantile(np.asarray(draws), [0.025, 0.975]).tolist()
    return low, high
