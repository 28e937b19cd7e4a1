"""Runs the folds, and gathers each response's verdict from the fold that had not seen it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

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
class FoldResult:
    """Every array is in the order of `test`."""

    fold: Fold
    model: Model
    background: Background | None
    test: View
    verdicts: Verdicts
    rivals: dict[Method, Verdicts]
    #: "seen" if someone on the training side recites the response's source, "unseen" if not, or empty.
    novelty: np.ndarray


@dataclass(frozen=True, slots=True)
class Mistake:
    response: Response
    score: float
    measurement: Measurement
    steps: tuple[str, ...]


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

    def mistakes(self, detector: Detector, *, label: bool) -> list[Mistake]:
        """The lowest-scoring misses or the highest-scoring false flags, measured again for their passages."""
        scores, mistakes = self.verdicts.scores, []
        wrong = np.flatnonzero((self.view.labels == label) & (self.verdicts.flags != label)).tolist()
        for row in sorted(wrong, key=lambda row: scores[row], reverse=not label)[:MISTAKES_SHOWN]:
            response, fold = self.view.responses[row], self.folds[self.fold_of[row]]
            [found] = detector.measure([response], fold.background)
            mistakes.append(Mistake(response, float(scores[row]), found, fold.model.explain(found.features)))
        return mistakes


def run_folds(
    measurer: Measurer, folds: Sequence[Fold], main: Recipe | Correction | Model, rivals: Collection[Method]
) -> HeldOut:
    """Judge each fold's test side by a fixed model, or by one made from the fold's training side alone."""
    results = []
    if isinstance(main, Model):
        # A fixed model is tested as `score` would use it: with the background of the batch being scored.
        background = measurer.background_of(np.sort(np.concatenate([fold.test for fold in folds])))
        views = measurer.views(background)
    for fold in tqdm(folds, desc="Folds", disable=None if measurer.progress else True):
        if not isinstance(main, Model):
            background = measurer.background_of(fold.train)
            views = measurer.views(background)
        train, test = [view.select(fold.train) for view in views], views[0].select(fold.test)
        if fold.hold_out:
            check_classes(train[0].labels[train[0].scorable], 2, "that can be assessed on a training side")
        model = main if isinstance(main, Model) else main.fit(train)
        verdicts = verdicts_of(model, test)
        others = {method: verdicts if method == main else judge(method, train, test) for method in rivals}
        results.append(FoldResult(fold, model, background, test, verdicts, others, _novelty(train[0], test)))
    return HeldOut(results)


def _novelty(train: View, test: View) -> np.ndarray:
    """An honest response counts with the source that it is nearest to, which is where a false flag lands."""

    def sources_of(view: View) -> list[str]:
        return [true_source(each) or best for each, best in zip(view.responses, view.sources, strict=True)]

    recited = set(sources_of(train.select(train.labels))) - {""}
    novelty = np.array(["seen" if source in recited else "unseen" for source in sources_of(test)])
    return np.where(test.labels | test.has_passage, novelty, "")
