"""Runs the folds, and gathers each response's verdict from the fold that had not seen it."""

from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from speechplag.classifier import Model
from speechplag.detector import Detector
from speechplag.evaluation.experiments import Method, Verdicts, judge, verdicts_of
from speechplag.lm.background import Background
from speechplag.records import Measurement, Response
from speechplag.training.columns import true_source
from speechplag.training.correction import Correction
from speechplag.training.folds import Fold
from speechplag.training.labelled import check_classes
from speechplag.training.measuring import Measurer, View
from speechplag.training.recipe import Recipe

MISTAKES_SHOWN = 8


@dataclass(frozen=True, slots=True)
class Mistake:
    response: Response
    score: float
    measurement: Measurement
    steps: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class FoldResult:
    """Every array is in the order of `test`."""

    fold: Fold
    model: Model
    test: View
    verdicts: Verdicts
    rivals: dict[Method, Verdicts]
    #: "seen" if someone on the training side recites the response's source, "unseen" if not, or empty.
    novelty: np.ndarray
    #: Its worst misses and false flags.
    mistakes: Sequence[Mistake] = ()


class HeldOut:
    """The folds' results end to end. Every array is in the order of `view`."""

    def __init__(self, folds: Sequence[FoldResult]) -> None:
        self.folds = folds
        self.fold_of = np.repeat(range(len(folds)), [len(fold.test.responses) for fold in folds])
        self.view = View.joined([fold.test for fold in folds])
        self.verdicts = Verdicts.joined([fold.verdicts for fold in folds])
        self.rivals = {
            each: Verdicts.joined([fold.rivals[each] for fold in folds]) for each in folds[0].rivals
        }

    def mistakes(self, *, label: bool) -> list[Mistake]:
        """The lowest-scoring misses or the highest-scoring false flags."""
        own = (each for fold in self.folds for each in fold.mistakes if each.response.label == label)
        return sorted(own, key=lambda mistake: mistake.score, reverse=not label)[:MISTAKES_SHOWN]


def start_folds(
    workers: Executor,
    measurer: Measurer,
    folds: Sequence[Fold],
    main: Recipe | Correction | Model,
    rivals: Collection[Method],
) -> Iterable[FoldResult]:
    """Judge each fold's test side by a fixed model, or by one made from the fold's training side alone."""
    if not isinstance(main, Model):
        return workers.map(partial(_trained_fold, measurer, main, rivals), folds)
    # A fixed model is tested as `score` would use it: with the background of the batch being scored.
    background = measurer.background_of(np.sort(np.concatenate([fold.test for fold in folds])))
    results = workers.map(partial(_judged, measurer.views(background), main, rivals), folds)
    return (_with_mistakes(result, measurer.detector, background) for result in results)


def _trained_fold(
    measurer: Measurer, main: Recipe | Correction, rivals: Collection[Method], fold: Fold
) -> FoldResult:
    background = measurer.background_of(fold.train)
    # An honest response that has no passage alone has no strong one with a background either.
    needed = fold.train[measurer.without_background.select(fold.train).telling()]
    views = measurer.views(background, np.union1d(needed, fold.test))
    return _with_mistakes(_judged(views, main, rivals, fold), measurer.detector, background)


def _judged(
    views: Sequence[View], main: Recipe | Correction | Model, rivals: Collection[Method], fold: Fold
) -> FoldResult:
    train, test = [view.select(fold.train) for view in views], views[0].select(fold.test)
    if fold.hold_out:
        check_classes(train[0].labels[train[0].scorable], 2, "that can be assessed on a training side")
    model = main if isinstance(main, Model) else main.fit(train)
    verdicts = verdicts_of(model, test)
    others = {method: verdicts if method == main else judge(method, train, test) for method in rivals}
    return FoldResult(fold, model, test, verdicts, others, _novelty(train[0], test))


def _with_mistakes(result: FoldResult, detector: Detector, background: Background | None) -> FoldResult:
    """A view keeps no passages, so the worst mistakes are measured again."""
    scores, flags, labels = result.verdicts.scores, result.verdicts.flags, result.test.labels
    misses = sorted(np.flatnonzero(labels & ~flags), key=lambda row: scores[row])
    false_flags = sorted(np.flatnonzero(flags & ~labels), key=lambda row: -scores[row])
    rows = [*misses[:MISTAKES_SHOWN], *false_flags[:MISTAKES_SHOWN]]
    responses = [result.test.responses[int(row)] for row in rows]
    mistakes = [
        Mistake(response, float(scores[row]), found, result.model.explain(found.features))
        for row, response, found in zip(rows, responses, detector.measure(responses, background), strict=True)
    ]
    return replace(result, mistakes=mistakes)


def _novelty(train: View, test: View) -> np.ndarray:
    """An honest response counts with the source that it is nearest to, which is where a false flag lands."""

    def sources_of(view: View) -> list[str]:
        return [true_source(each) or best for each, best in zip(view.responses, view.sources, strict=True)]

    recited = set(sources_of(train.select(train.labels))) - {""}
    novelty = np.array(["seen" if source in recited else "unseen" for source in sources_of(test)])
    return np.where(test.labels | test.has_passage, novelty, "")
