"""Runs the folds, and gathers each response's verdict from the fold that had not seen it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from tqdm import tqdm

from speechplag.classifier import Model
from speechplag.detector import Detector
from speechplag.errors import ModelError
from speechplag.evaluation.experiments import Method, Verdicts, judge, verdicts_of
from speechplag.lm.background import Background
from speechplag.records import Measurement, Response
from speechplag.training.labelled import check_classes
from speechplag.training.measuring import MEANINGS, Measurer, View
from speechplag.training.recipe import Recipe
from speechplag.training.splitting import Fold

MISTAKES_SHOWN = 8


@dataclass(frozen=True, slots=True)
class Mistake:
    response: Response
    score: float
    measurement: Measurement
    steps: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Judged:
    """One tested response."""

    response: Response
    #: Counted from 1.
    fold: int
    score: float
    flagged: bool
    scorable: bool
    #: The source of its strongest passage, or empty.
    source: str
    #: Whether a plagiarized response on the training side recites the same source.
    source_seen: bool


@dataclass
class HeldOut:
    """Every list and array of verdicts is in the order of `judged`."""

    judged: list[Judged] = field(default_factory=list)
    models: list[Model] = field(default_factory=list)
    mistakes: list[Mistake] = field(default_factory=list)
    rivals: dict[Method, Verdicts] = field(default_factory=dict)

    @property
    def responses(self) -> list[Response]:
        return [each.response for each in self.judged]

    @property
    def verdicts(self) -> Verdicts:
        scores = np.array([each.score for each in self.judged])
        return Verdicts(scores, np.array([each.flagged for each in self.judged]))

    def worst(self, label: int) -> list[Mistake]:
        """The lowest-scoring misses for label 1, the highest-scoring false flags for label 0."""
        own = [mistake for mistake in self.mistakes if mistake.response.label == label]
        return sorted(own, key=lambda mistake: mistake.score, reverse=not label)[:MISTAKES_SHOWN]


def true_source(response: Response) -> str:
    return response.extra.get("true_source", "").strip() if response.label else ""


def check_model(model: Model) -> None:
    if unknown := [name for name in model.features if name not in MEANINGS]:
        raise ModelError(f"the model needs a feature that this version does not measure: {unknown[0]}")


def run_folds(
    measurer: Measurer,
    folds: Sequence[Fold],
    main: Recipe | Model,
    rivals: Iterable[Method],
    *,
    progress: bool,
) -> HeldOut:
    """Judge each fold's test side by a fixed model, or by one made from the fold's training side alone."""
    held_out = HeldOut()
    parts: dict[Method, list[Verdicts]] = {method: [] for method in rivals}
    if isinstance(main, Model):
        # A fixed model is tested as `score` would use it: with the background of the batch being scored.
        background = measurer.background_of(np.sort(np.concatenate([fold.test for fold in folds])))
        views = measurer.views(background)
    for number, fold in enumerate(tqdm(folds, desc="Folds", disable=None if progress else True), 1):
        if isinstance(main, Recipe):
            background = measurer.background_of(fold.train)
            views = measurer.views(background)
        train, test = [view.select(fold.train) for view in views], views[0].select(fold.test)
        if len(fold.train):
            check_classes(train[0].labels[train[0].scorable], 2, "that can be assessed on a training side")
        model = main if isinstance(main, Model) else main.fit(train)
        verdicts = verdicts_of(model, test)
        held_out.models.append(model)
        held_out.judged += _judged(train[0], test, number, verdicts)
        held_out.mistakes += _mistakes(measurer.detector, background, model, test, verdicts)
        for method, found in parts.items():
            found.append(verdicts if method == main else judge(method, train, test))
    held_out.rivals = {method: _joined(found) for method, found in parts.items()}
    return held_out


def _joined(parts: Sequence[Verdicts]) -> Verdicts:
    scores = np.concatenate([part.scores for part in parts])
    return Verdicts(scores, np.concatenate([part.flags for part in parts]))


def _recited_sources(view: View) -> list[str]:
    return [
        true_source(response) or best for response, best in zip(view.responses, view.sources, strict=True)
    ]


def _judged(train: View, test: View, fold: int, verdicts: Verdicts) -> list[Judged]:
    seen = set(_recited_sources(train.select(train.labels))) - {""}
    return [
        Judged(
            response=test.responses[row],
            fold=fold,
            score=float(verdicts.scores[row]),
            flagged=bool(verdicts.flags[row]),
            scorable=bool(test.scorable[row]),
            source=test.sources[row],
            source_seen=source in seen,
        )
        for row, source in enumerate(_recited_sources(test))
    ]


def _mistakes(
    detector: Detector, background: Background | None, model: Model, test: View, verdicts: Verdicts
) -> list[Mistake]:
    """A fold's worst, measured again for their passages."""
    labels = test.labels
    rising = np.argsort(verdicts.scores, kind="stable")
    misses = rising[(labels & ~verdicts.flags)[rising]][:MISTAKES_SHOWN]
    false_flags = rising[(~labels & verdicts.flags)[rising]][-MISTAKES_SHOWN:]
    places = [*misses, *false_flags]
    responses = [test.responses[place] for place in places]
    return [
        Mistake(response, float(verdicts.scores[place]), measurement, model.explain(measurement.features))
        for place, response, measurement in zip(
            places, responses, detector.measure(responses, background), strict=True
        )
    ]
