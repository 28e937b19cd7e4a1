"""Runs the folds, and gathers each response's verdict from the fold that had not seen it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from tqdm import tqdm

from speechplag.classifier import Model
from speechplag.errors import ModelError
from speechplag.evaluation.experiments import Method, Tuned, Verdicts, verdicts_of
from speechplag.records import Measurement, Response
from speechplag.training.labelled import check_classes, labels_of
from speechplag.training.measuring import COLUMNS, Measured, Measurer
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
    if unknown := [name for name in model.features if name not in COLUMNS]:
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
    responses, held_out = measurer.responses, HeldOut()
    parts: dict[Method, list[Verdicts]] = {method: [] for method in rivals}
    # A fixed model is tested as `score` would use it: with the background of the batch being scored.
    tested = np.sort(np.concatenate([fold.test for fold in folds]))
    fixed = measurer.measure(tested) if isinstance(main, Model) else None
    for number, fold in enumerate(tqdm(folds, desc="Folds", disable=None if progress else True), 1):
        measured = fixed or measurer.measure(fold.train)
        if len(fold.train):
            usable = labels_of(responses)[fold.train[measured.scorable[fold.train]]]
            check_classes(usable, 2, "that can be assessed on a training side")
        model = (
            main if isinstance(main, Model) else main.fit(responses, measured, fold.train, measurer.families)
        )
        verdicts = verdicts_of(model, measured, fold.test)
        held_out.models.append(model)
        held_out.judged += _judged(responses, measured, fold, number, verdicts)
        held_out.mistakes += _mistakes(measurer, measured, model, fold.test, verdicts)
        for method, found in parts.items():
            done = isinstance(main, Recipe) and method == Tuned(main, tuple(measurer.families))
            found.append(verdicts if done else method.judge(responses, measured, fold))
    held_out.rivals = {method: _joined(found) for method, found in parts.items()}
    return held_out


def _joined(parts: Sequence[Verdicts]) -> Verdicts:
    scores = np.concatenate([part.scores for part in parts])
    return Verdicts(scores, np.concatenate([part.flags for part in parts]))


def _judged(
    responses: Sequence[Response], measured: Measured, fold: Fold, number: int, verdicts: Verdicts
) -> list[Judged]:
    def source_of(row: int) -> str:
        return true_source(responses[row]) or measured.sources[row]

    seen = {source_of(row) for row in fold.train if responses[row].label} - {""}
    return [
        Judged(
            responses[row],
            number,
            score,
            flagged,
            bool(measured.scorable[row]),
            measured.sources[row],
            source_of(row) in seen,
        )
        for row, score, flagged in zip(
            fold.test, verdicts.scores.tolist(), verdicts.flags.tolist(), strict=True
        )
    ]


def _mistakes(
    measurer: Measurer, measured: Measured, model: Model, test: np.ndarray, verdicts: Verdicts
) -> list[Mistake]:
    """A fold's worst, measured again for their passages."""
    labels = labels_of(measurer.responses)[test]
    rising = np.argsort(verdicts.scores, kind="stable")
    misses = rising[(labels & ~verdicts.flags)[rising]][:MISTAKES_SHOWN]
    false_flags = rising[(~labels & verdicts.flags)[rising]][-MISTAKES_SHOWN:]
    places = [*misses, *false_flags]
    responses = [measurer.responses[test[place]] for place in places]
    return [
        Mistake(response, float(verdicts.scores[place]), measurement, model.explain(measurement.features))
        for place, response, measurement in zip(
            places, responses, measurer.detector.measure(responses, measured.background), strict=True
        )
    ]
