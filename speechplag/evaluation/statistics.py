"""The figures of an evaluation. Their field names are the keys of metrics.json."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from speechplag.classifier.metrics import Confusion, Forecast, Ranking, bootstrap_intervals, wilson_interval
from speechplag.evaluation.experiments import Verdicts
from speechplag.evaluation.heldout import Judged, true_source
from speechplag.records import Response
from speechplag.training.labelled import labels_of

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
    def of(cls, outcomes: Sequence[bool]) -> Self:
        count, total = int(sum(outcomes)), len(outcomes)
        return cls(count, total, count / total if total else None, wilson_interval(count, total))


@dataclass(frozen=True)
class Quality:
    precision: float
    recall: float
    f1: float
    average_precision: float
    kappa: float
    false_flag_rate: float
    #: 95% bootstrap intervals over speakers, by the names above.
    intervals: dict[str, tuple[float, float]]
    counts: Confusion


def quality_of(responses: Sequence[Response], verdicts: Verdicts) -> Quality:
    labels = labels_of(responses)
    ranking = Ranking(labels, verdicts.scores)

    def measure(weights: np.ndarray | None) -> dict[str, float]:
        counts = Confusion.of(labels, verdicts.flags, weights)
        names = ("precision", "recall", "f1", "kappa", "false_flag_rate")
        return {name: getattr(counts, name) for name in names} | {
            "average_precision": ranking.average_precision(weights)
        }

    intervals = bootstrap_intervals(measure, [response.person for response in responses])
    return Quality(**measure(None), intervals=intervals, counts=Confusion.of(labels, verdicts.flags))


@dataclass(frozen=True, slots=True)
class Slice:
    """The verdicts on one form, group or other part of the responses."""

    precision: Share
    recall: Share
    false_flags: Share
    #: None when the part holds no plagiarized response.
    f1: float | None

    @classmethod
    def of(cls, judged: Sequence[Judged]) -> Self:
        recall = Share.of([each.flagged for each in judged if each.response.label])
        counts = Confusion.of(
            labels_of([each.response for each in judged]), [each.flagged for each in judged]
        )
        return cls(
            precision=Share.of([bool(each.response.label) for each in judged if each.flagged]),
            recall=recall,
            false_flags=Share.of([each.flagged for each in judged if not each.response.label]),
            f1=counts.f1 if recall.total else None,
        )


def slices(judged: Sequence[Judged], name_of: Callable[[Judged], str]) -> dict[str, Slice]:
    """One slice for each name. Responses with an empty name are in none."""
    parts = defaultdict(list)
    for each in judged:
        parts[name_of(each)].append(each)
    return {name: Slice.of(parts[name]) for name in sorted(parts) if name}


def kind_of(response: Response) -> str:
    return response.extra.get("kind", "").strip() if response.label else ""


def novelty_of(judged: Judged) -> str:
    """An honest response counts with the source that it is nearest to, which is where a false flag lands."""
    if not judged.response.label and not judged.source:
        return ""
    return "seen" if judged.source_seen else "unseen"


def right_source(judged: Sequence[Judged]) -> Share:
    caught = [each for each in judged if each.flagged and true_source(each.response)]
    return Share.of([each.source == true_source(each.response) for each in caught])


@dataclass(frozen=True, slots=True)
class Workload:
    """What raters find by listening to the highest-scoring `budget` of all responses."""

    budget: float
    responses: int
    recall: float


def workloads(labels: np.ndarray, scores: np.ndarray, stated: float | None) -> list[Workload]:
    caught, false_flags = (np.append(0, count) for count in Ranking(labels, scores).counts())
    sizes = {budget: int(budget * len(labels)) for budget in sorted({*_BUDGETS, stated or _BUDGETS[0]})}
    # Among tied scores raters would pick at random, hence the interpolation.
    return [
        Workload(budget, size, float(np.interp(size, caught + false_flags, caught) / caught[-1]))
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
            means = (
                float(np.average(values[inside], weights=weights[inside])) for values in (scores, labels)
            )
            bands.append(Band(low, high, int(inside.sum()), *means))
    return bands
