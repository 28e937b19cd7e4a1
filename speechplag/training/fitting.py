"""Fits a model to labelled features: tuning, calibration and threshold all from held-out groups."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
from threadpoolctl import threadpool_limits

from speechplag.classifier import Model, OperatingPoint, leaf_values
from speechplag.classifier.model import Classifier, Training, any_measured, within_reach
from speechplag.classifier.operating import Curve
from speechplag.classifier.scorer import EVIDENCE, CalibratedTrees, evidence_strength
from speechplag.classifier.trees import Tree
from speechplag.errors import InputError
from speechplag.training.calibration import Calibration, calibrate, log_losses
from speechplag.training.folds import deal, groups_with_both
from speechplag.training.tuning import Growth, grow, growths

TUNING_FOLDS = 5
#: More of a feature whose name ends so can never lower a score.
RISING_SUFFIX = "_bits"


@dataclass(frozen=True, slots=True)
class _Examples:
    table: np.ndarray
    names: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    #: Log-odds that are known already, which the scorer being fitted adds to.
    offset: np.ndarray

    def select(self, rows: np.ndarray, columns: np.ndarray) -> "_Examples":
        by_row = (values[rows] for values in (self.labels, self.groups, self.offset))
        return _Examples(self.table[rows][:, columns], self.names[columns], *by_row)

    @property
    def rising(self) -> np.ndarray:
        return np.array([name.endswith(RISING_SUFFIX) for name in self.names])


@dataclass(frozen=True, slots=True)
class _Trial:
    """How one candidate did on the groups that it had not seen."""

    growth: Growth
    candidate: int
    nodes: int
    calibration: Calibration
    log_odds: np.ndarray


def fit_model(
    table: np.ndarray,
    labels: Sequence[int] | np.ndarray,
    groups: Sequence[str] | np.ndarray,
    *,
    features: Mapping[str, str],
    classifier: Classifier = "tree",
    delivery: Collection[str] = (),
    flaggable: Sequence[bool] | np.ndarray | None = None,
    first_rows: Sequence[int] | None = None,
    quick: bool = False,
    note: str = "",
) -> Model:
    """Fit a model by cross-validation in which no group is on both sides.

    Args:
        table: Has the columns of `features`.
        features: The names that the model may use, each with its meaning in plain words.
        delivery: Those of `features` that describe speech rather than wording; their effect is bounded.
        flaggable: Whether each row has a passage. The threshold is chosen knowing that the rest stay clear.
        first_rows: For each row, the first that is of the same response, measured in another way.
        quick: Tune depth and pruning only, in a quarter of the time.
    """
    names, positive, group_of = list(features), np.asarray(labels, bool), np.asarray(groups)
    can_flag = np.ones(len(positive), bool) if flaggable is None else np.asarray(flaggable, bool)
    if groups_with_both(positive, group_of) < 2:
        raise InputError("tuning needs plagiarized responses in at least two groups, and honest ones too")
    if not can_flag[positive].any():
        raise InputError("no plagiarized response shares a passage with a source: is this the right bank?")
    grid = growths(boosted=classifier == "boosted", quick=quick)

    rows = np.arange(len(table))
    first_row = rows if first_rows is None else np.asarray(first_rows)
    first = first_row == rows
    training = Training(
        plagiarized=int(positive[first].sum()), honest=int((~positive[first]).sum()), note=note
    )
    # The log-odds are to hold at the prevalence among the responses, however often each class is repeated.
    repetition = np.full(len(table), _class_log_odds(positive) - _class_log_odds(positive[first]))
    everyone = _Examples(table, np.array(names), positive, group_of, repetition)
    spoken = np.array([name in delivery for name in names])
    wording, log_odds = _fit_scorer(everyone.select(rows, ~spoken), grid)

    # Delivery is the same in every view, and repeats would pass for evidence.
    heard = first & any_measured(table[:, spoken])
    delivery_scorer, change = None, np.zeros(len(table))
    if groups_with_both(positive[heard], group_of[heard]) >= 2:
        # Recordings may hold another share of recitations than the rest, which is no fact about delivery.
        offset = log_odds + _class_log_odds(positive[heard]) - _class_log_odds(positive[first])
        recordings = replace(everyone, offset=offset).select(heard, spoken)
        delivery_scorer, change[heard] = _fit_scorer(recordings, grid)
    return Model(
        classifier=classifier,
        training=training,
        prevalence=training.prevalence,
        operating_point=OperatingPoint(),
        threshold=0.5,
        features=dict(features),
        delivery_features=tuple(name for name in names if name in delivery),
        wording=wording,
        delivery=delivery_scorer,
        held_out=Curve.of(positive, log_odds + within_reach(change)[first_row], can_flag),
    ).at()


def check_classifier(classifier: str) -> None:
    if classifier not in get_args(Classifier):
        raise InputError(f"unknown classifier {classifier!r}: choose {' or '.join(get_args(Classifier))}")


def _class_log_odds(labels: np.ndarray) -> float:
    return float(np.log(labels.sum() / (~labels).sum()))


def _fit_scorer(examples: _Examples, grid: Sequence[Growth]) -> tuple[CalibratedTrees, np.ndarray]:
    """The tuned scorer, and each row's log-odds from when its group was held out."""
    folds = deal(examples.labels, examples.groups, TUNING_FOLDS)
    # The fits are many and small: threads would mostly wait for each other, and on a busy machine for long.
    with threadpool_limits(1):
        trials = [trial for growth in grid for trial in _cross_validate(growth, examples, folds)]
        chosen = _simplest_within_noise(trials, examples)
        candidate = grow(chosen.growth, examples.table, examples.labels, examples.rising)[chosen.candidate]
    scorer = CalibratedTrees(
        trees=candidate.trees,
        intercept=chosen.calibration.intercept,
        tree_weight=chosen.calibration.tree_weight,
        evidence_weight=chosen.calibration.evidence_weight if EVIDENCE in examples.names else 0,
        settings=candidate.settings,
    )
    return scorer, chosen.log_odds


def _cross_validate(growth: Growth, examples: _Examples, folds: np.ndarray) -> Iterator[_Trial]:
    table, labels = examples.table, examples.labels
    tests = [folds == fold for fold in np.unique(folds)]
    grown = [grow(growth, table[~test], labels[~test], examples.rising) for test in tests]
    strength = evidence_strength(table, examples.names.tolist())
    tried: set[tuple[tuple[Tree, ...], ...]] = set()
    for index, candidates in enumerate(zip(*grown, strict=True)):
        trees_by_fold = tuple(candidate.trees for candidate in candidates)
        if trees_by_fold in tried:
            continue
        tried.add(trees_by_fold)
        from_trees = np.zeros(len(labels))
        for test, trees in zip(tests, trees_by_fold, strict=True):
            from_trees[test] = leaf_values(trees, table[test]).sum(axis=1)
        calibration = calibrate(from_trees, strength, labels, examples.offset)
        nodes = sum(len(tree.value) for trees in trees_by_fold for tree in trees)
        yield _Trial(growth, index, nodes, calibration, calibration.log_odds(from_trees, strength))


def _simplest_within_noise(trials: Sequence[_Trial], examples: _Examples) -> _Trial:
    """The smallest candidate whose log loss is within one standard error of the best one's.

    A model is used on other exams than it was trained on, and small trees carry over best.
    """
    losses = [log_losses(trial.log_odds + examples.offset, examples.labels) for trial in trials]
    best = min(losses, key=np.mean)
    good = [
        (trial.nodes, loss.mean(), place)
        for place, (trial, loss) in enumerate(zip(trials, losses, strict=True))
        if np.mean(loss - best) <= np.std(loss - best) / np.sqrt(len(loss))
    ]
    return trials[min(good)[2]]
