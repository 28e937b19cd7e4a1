"""Fits calibrated trees by a grid search, and records how they did on the groups that they had not seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import roc_curve
from threadpoolctl import threadpool_limits

from speechplag.classifier import Model, Tree, leaf_values
from speechplag.classifier.operating import Curve
from speechplag.classifier.scorer import EVIDENCE, CalibratedTrees, evidence_strength
from speechplag.training.calibration import Calibration, calibrate
from speechplag.training.folds import stratified_folds
from speechplag.training.measuring import View
from speechplag.training.tuning import Hyperparameters, fit_candidates

TUNING_FOLDS = 5
_CUTS_KEPT = 300


@dataclass(frozen=True, slots=True)
class Fit:
    """A model, with the responses that it was made from and whether each was flagged when held out."""

    model: Model
    view: View
    flags: np.ndarray


@dataclass(frozen=True, slots=True)
class _Trial:
    """How one candidate did in cross-validation."""

    params: Hyperparameters
    candidate: int
    nodes: int
    calibration: Calibration


# The fits are many and small: threads would mostly wait for each other, and on a busy machine for long.
@threadpool_limits.wrap(limits=1)
def fit_scorer(
    view: View,
    features: Sequence[str],
    groups: np.ndarray,
    offset: np.ndarray,
    grid: list[Hyperparameters],
    folds: int,
) -> tuple[CalibratedTrees, np.ndarray]:
    """The tuned scorer, which adds to the known log-odds `offset`, and its log-odds for each held-out row."""
    table, labels = view.columns(features), view.labels
    tests, strength = stratified_folds(labels, groups, folds), evidence_strength(table, features)
    trials, tried = [], set()
    for params in grid:
        fits = [fit_candidates(params, table[~test], labels[~test], features) for test in tests]
        # Fewer rounds of boosting are a prefix of more, so a sum goes on from the one before.
        before: tuple[tuple[Tree, ...], ...] = ((),) * len(tests)
        from_trees = np.zeros(len(labels))
        for index, candidates in enumerate(zip(*fits, strict=True)):
            trees_by_fold = tuple(candidate.trees for candidate in candidates)
            if trees_by_fold in tried:
                continue
            tried.add(trees_by_fold)
            for test, trees, summed in zip(tests, trees_by_fold, before, strict=True):
                if params.boosted:
                    from_trees[test] += leaf_values(trees[len(summed) :], table[test]).sum(axis=1)
                else:
                    from_trees[test] = leaf_values(trees, table[test])[:, 0]
            before = trees_by_fold
            nodes = sum(len(tree.value) for trees in trees_by_fold for tree in trees)
            trials.append(_Trial(params, index, nodes, calibrate(from_trees, strength, labels, offset)))
    chosen = _simplest_within_noise(trials)
    refitted = fit_candidates(chosen.params, table, labels, features)[chosen.candidate]
    scorer = CalibratedTrees(
        trees=refitted.trees,
        intercept=chosen.calibration.intercept,
        tree_weight=chosen.calibration.tree_weight,
        evidence_weight=chosen.calibration.evidence_weight if EVIDENCE in features else 0,
        settings=refitted.settings,
    )
    return scorer, chosen.calibration.log_odds


def _simplest_within_noise(trials: Sequence[_Trial]) -> _Trial:
    """The smallest candidate whose log loss is within one standard error of the best one's.

    A model is used on other exams than it was trained on, and small trees carry over best.
    """
    best = min((trial.calibration.log_losses for trial in trials), key=np.mean)
    good = (trial for trial in trials if within_noise(trial.calibration.log_losses, best))
    return min(good, key=lambda trial: (trial.nodes, trial.calibration.log_losses.mean()))


def within_noise(losses: np.ndarray, best: np.ndarray) -> bool:
    """Whether the mean of some responses' losses is within one standard error of the best mean."""
    excess = losses - best
    return bool(excess.mean() <= excess.std() / np.sqrt(len(excess)))


def roc_of(labels: np.ndarray, log_odds: np.ndarray, flaggable: np.ndarray) -> Curve:
    """The ROC curve, thinned for a model file. What is not `flaggable` stays below every cut."""
    floor = log_odds[flaggable].min() - 1
    points = np.array(roc_curve(labels, np.where(flaggable, log_odds, floor), drop_intermediate=False))[:, 1:]
    false_positive_rate, recall, scores = points[:, points[2] > floor]
    cuts = (scores + np.append(scores[1:], floor)) / 2
    gains = np.flatnonzero(np.diff(recall, prepend=0))
    spread = np.geomspace(1, len(cuts), _CUTS_KEPT).round().astype(int) - 1
    kept = np.union1d(gains[:: -(1 + len(gains) // _CUTS_KEPT)], spread)
    return Curve(
        cuts=tuple(cuts[kept].round(6).tolist()),
        recall=tuple(recall[kept].round(6).tolist()),
        false_flag_rate=tuple(false_positive_rate[kept].round(8).tolist()),
    )
