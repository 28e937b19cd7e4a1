"""The figures of an evaluation. Their field names are the keys of metrics.json."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from sklearn.metrics import roc_curve

from speechplag.classifier.metrics import (
    Bootstrap,
    Confusion,
    Forecast,
    average_precision,
    count_intervals,
    percentile_interval,
    ranking_cells,
    wilson_interval,
)
from speechplag.evaluation.experiments import Verdicts

_FIGURES = ("precision", "recall", "f1", "kappa", "false_flag_rate")
_SCORE_BANDS = (0.0, 0.01, 0.1, 0.5, 0.9, 0.99, 1.0)
_BUDGETS = (0.005, 0.01, 0.02, 0.05, 0.1)
_PREVALENCES = (0.003, 0.01, 0.03)


@dataclass(frozen=True, slots=True)
class Share:
    """So many of so many, with Wilson's 95% interval. `rate` is None when there are none to count among."""

    count: int
    total: int
    rate: float | None
    interval: tuple[float, float]

    @classmethod
    def of(cls, outcomes: Sequence[bool] | np.ndarray) -> Self:
        count, total = int(np.sum(outcomes)), len(outcomes)
        return cls(count, total, count / total if total else None, wilson_interval(count, total))


@dataclass(frozen=True)
class Quality:
    precision: float
    recall: float
    f1: float
    average_precision: float
    kappa: float
    false_flag_rate: float
    #: 95% intervals, by the names above.
    intervals: dict[str, tuple[float, float]]
    counts: Confusion


def quality_of(labels: np.ndarray, verdicts: Verdicts, bootstrap: Bootstrap) -> Quality:
    counts, (cells, size) = Confusion.of(labels, verdicts.flags), ranking_cells(labels, verdicts.scores)
    figures = {name: getattr(counts, name) for name in _FIGURES}
    figures["average_precision"] = float(average_precision(np.bincount(cells, minlength=size)))

    confusions = bootstrap.confusions(labels, verdicts.flags)
    drawn = {name: percentile_interval([getattr(each, name) for each in confusions]) for name in _FIGURES}
    drawn["average_precision"] = percentile_interval(average_precision(bootstrap.counts(cells, size)))
    # A bootstrap allows for speakers who answer several times, but draws no mistake where it saw none.
    counted, cases = count_intervals(counts), int(labels.sum())
    counted["average_precision"] = wilson_interval(figures["average_precision"] * cases, cases)
    intervals = {
        name: (min(low, counted[name][0]), max(high, counted[name][1])) for name, (low, high) in drawn.items()
    }
    return Quality(**figures, intervals=intervals, counts=counts)


@dataclass(frozen=True, slots=True)
class Slice:
    """The verdicts on one form, group or other part of the responses."""

    precision: Share
    recall: Share
    false_flags: Share
    #: None when the part holds no plagiarized response.
    f1: float | None

    @classmethod
    def of(cls, labels: np.ndarray, flags: np.ndarray) -> Self:
        f1 = Confusion.of(labels, flags).f1 if labels.any() else None
        return cls(Share.of(labels[flags]), Share.of(flags[labels]), Share.of(flags[~labels]), f1)


def slices(labels: np.ndarray, flags: np.ndarray, names: np.ndarray) -> dict[str, Slice]:
    """One slice for each of the responses' names. Responses with an empty name are in none."""
    parts = {name: names == name for name in np.unique(names).tolist() if name}
    return {name: Slice.of(labels[part], flags[part]) for name, part in parts.items()}


@dataclass(frozen=True, slots=True)
class Workload:
    """What raters find by listening to the highest-scoring `budget` of all responses."""

    budget: float
    responses: int
    recall: float


def gain_curve(labels: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The share of all responses that are heard, highest scores first, and the recall that this gives."""
    false_positive_rate, recall, _ = roc_curve(labels, scores, drop_intermediate=False)
    return labels.mean() * recall + (1 - labels.mean()) * false_positive_rate, recall


def workloads(labels: np.ndarray, scores: np.ndarray, stated: float | None) -> list[Workload]:
    heard, recall = gain_curve(labels, scores)
    sizes = {budget: int(budget * len(labels)) for budget in sorted({*_BUDGETS, stated or _BUDGETS[0]})}
    # Among tied scores raters would pick at random, hence the interpolation.
    return [
        Workload(budget, size, float(np.interp(size / len(labels), heard, recall)))
        for budget, size in sizes.items()
        if size
    ]


def forecasts(quality: Quality, stated: float | None) -> list[Forecast]:
    honest = int(quality.counts.false_flags + quality.counts.cleared)
    return [
        Forecast.of(prevalence, quality.recall, quality.false_flag_rate, negatives=honest)
        for prevalence in sorted({*_PREVALENCES, stated or _PREVALENCES[0]})
    ]


@dataclass(frozen=True, slots=True)
class Band:
    """Responses with like scores. A calibrated model's mean score is near the share that is plagiarized."""

    low: float
    high: float
    responses: int
    mean_score: float
    plagiarized_share: float


def score_bands(labels: np.ndarray, scores: np.ndarray, prevalence: float | None) -> list[Band]:
    """The classes are weighted to the prevalence that the scores assume."""
    own = labels.mean()
    assumed = prevalence or own
    weights = np.where(labels, assumed / own, (1 - assumed) / (1 - own))
    band_of = np.digitize(scores, _SCORE_BANDS[1:-1])
    bands = []
    for band, (low, high) in enumerate(pairwise(_SCORE_BANDS)):
        if (inside := band_of == band).any():
            score, share = np.average(
                [scores[inside], labels[inside]], axis=1, weights=weights[inside]
            ).tolist()
            bands.append(Band(low, high, int(inside.sum()), score, share))
    return bands
