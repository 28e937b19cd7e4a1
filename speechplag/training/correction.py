"""Corrects a shipped model by decisions on its queue.

Such labels show which flags were wrong. They cannot show what a more eager model would flag among the
responses that nobody heard, nor how common recitation is. So the shipped model keeps its trees, prevalence
and threshold, and gains one small tree that can only lower a score.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import logit
from sklearn.tree import DecisionTreeRegressor

from speechplag.classifier import Model, Tree, leaf_values
from speechplag.classifier.model import probability
from speechplag.classifier.scorer import CalibratedTrees
from speechplag.training.calibration import log_losses
from speechplag.training.fitting import TUNING_FOLDS, Fit, within_noise
from speechplag.training.folds import HoldOut, stratified_folds, tuning_groups
from speechplag.training.measuring import View
from speechplag.training.tuning import MONOTONIC_SUFFIX

_DEPTHS = (0, 1, 2, 3)
#: In responses.
_LEAF_SIZE = 5
#: A leaf's change to the log-odds has a normal prior of this spread, and goes no lower than the second.
_PRIOR_SPREAD, _LOWEST = 5.0, -15.0
#: These describe the batch, and a queue is another batch than the sitting that it came from.
_OF_THE_BATCH = ("cohort_words", "convergent")


@dataclass(frozen=True)
class Correction:
    """Stands in for a `Recipe` where the labels come from the queue."""

    shipped: Model
    hold_out: HoldOut

    def fit(self, views: Sequence[View]) -> Model:
        return self.cross_validate(views).model

    def cross_validate(self, views: Sequence[View]) -> Fit:
        """The corrected model, and its flags for each speaker or form when that was left out."""
        model, tested = self.shipped, views[0].select(views[0].scorable)
        seen = View.joined([view.select(view.scorable) for view in views])
        scores = model.score_table(seen.columns(model.features))
        flagged = model.flags(scores, seen.has_passage)
        # Left unasked, more bits can still never lower a score.
        asked = [not (n.endswith(MONOTONIC_SUFFIX) or n in _OF_THE_BATCH) for n in model.wording_features]
        table = np.nan_to_num(seen.columns(model.wording_features)) * asked
        labels, before = seen.labels, logit(scores.clip(1e-12, 1 - 1e-12))
        tests = stratified_folds(labels, tuning_groups(seen.responses, self.hold_out), TUNING_FOLDS)

        def grown(rows: np.ndarray, depth: int) -> Tree:
            rows = rows & flagged
            return _lowering_tree(table[rows], labels[rows], before[rows], depth, repeats=len(views))

        def held_out(depth: int) -> np.ndarray:
            after = before.copy()
            for test in tests:
                after[test] += leaf_values([grown(~test, depth)], table[test])[:, 0]
            return after

        # One tree must stay one, so that its whole path can be shown.
        trials = {depth: held_out(depth) for depth in (_DEPTHS if model.classifier == "boosted" else [0])}
        losses = {depth: log_losses(after, labels) * flagged for depth, after in trials.items()}
        best = min(losses.values(), key=np.mean)
        depth = next(depth for depth in trials if within_noise(losses[depth], best))
        corrected = model.changed(
            wording=_with_tree(model.wording, grown(flagged, depth)),
            training=model.training.model_copy(update={"trees": "corrected"}),
        )
        flags = model.flags(probability(trials[depth]), flagged)
        return Fit(corrected, tested, flags[: len(tested.responses)])


def _lowering_tree(
    table: np.ndarray, labels: np.ndarray, before: np.ndarray, depth: int, repeats: int
) -> Tree:
    """One step of gradient boosting from the log-odds `before`. Each response has up to `repeats` rows."""

    def change(rows: np.ndarray) -> float:
        def loss(by: float) -> float:
            return log_losses(before[rows] + by, labels[rows]).sum() / repeats + (by / _PRIOR_SPREAD) ** 2 / 2

        return round(float(minimize_scalar(loss, bounds=(_LOWEST, 0), method="bounded").x), 3)

    if depth == 0 or not len(labels):
        return Tree.leaf(change(np.ones(len(labels), bool)))
    regressor = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=_LEAF_SIZE * repeats, random_state=0)
    fitted = regressor.fit(table, labels - probability(before)).tree_
    values = np.array([change(rows) for rows in regressor.decision_path(table).toarray().T > 0])
    left, right = fitted.children_left, fitted.children_right
    return Tree.from_arrays(left < 0, fitted.feature, fitted.threshold, left, right, values)


def _with_tree(scorer: CalibratedTrees, tree: Tree) -> CalibratedTrees:
    if len(tree.value) == 1:
        return scorer.model_copy(update={"intercept": scorer.intercept + tree.value[0]})
    scaled = tree.model_copy(update={"value": tuple(value / scorer.tree_weight for value in tree.value)})
    return scorer.model_copy(update={"trees": (*scorer.trees, scaled)})
